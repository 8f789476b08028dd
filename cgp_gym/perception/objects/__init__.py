"""Reading objects from a screen or a grid, in plain functions that numba compiles and exports carry."""
