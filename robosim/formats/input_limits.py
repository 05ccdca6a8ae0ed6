"""How much input is read. Each limit is far above any real robot; docs/formats.md lists them."""

XML_BYTES = 64 << 20
MESH_BYTES = 512 << 20  # For each layer of USD too, since it may hold meshes.
ELEMENTS = 500_000  # After includes, macros and copies.
NESTING = 2_000
INCLUDED_FILES = 1_000
INCLUDE_DEPTH = 32
TUNED_DOFS = 3_000  # MJCF's dampratio and springdamper invert the mass matrix.
XACRO_SECONDS = 10.0
XACRO_MEMORY_BYTES = 1 << 30
MAGNITUDE = 1e30  # Products of a few such numbers stay finite.
