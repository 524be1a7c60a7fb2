"""All use of numba's internals: vectors of rows, flags, random streams and the compile cache."""
