"""A robot flattened into the plain numbers that kernels read. Tables pickle without files, meshes or kernels."""
