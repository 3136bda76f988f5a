"""Kernels that come with numba.cuda."""
