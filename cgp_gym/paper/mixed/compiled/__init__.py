"""The numba interpreter. It computes what `definitions` says, on arrays kept as runs of equal elements.

Indices in inner loops are cast to unsigned types, which spares numba's check for a negative index.
"""
