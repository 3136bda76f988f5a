"""Kernels with the results that numba-cuda gives on an NVIDIA GPU. README.md says how to add one."""
