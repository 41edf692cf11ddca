"""The side of kernels that needs Numba: compiling, caching and vector instructions."""
