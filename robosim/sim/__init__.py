"""The Python face of the kernels: dynamics, one simulation, and what it stores."""
