"""Iterative solvers for Ax = b, and the kernels that they are built from."""

from lanewise.solvers._blocks import axpby, dot, gemv, sparse_gemv, squared_norm, sub
from lanewise.solvers._matrices import CsrMatrix, to_device
from lanewise.solvers._saving import kernels, save_kernels
from lanewise.solvers._solve import Result, cg, chebyshev, estimate_bounds

__all__ = [
    "CsrMatrix",
    "Result",
    "axpby",
    "cg",
    "chebyshev",
    "dot",
    "estimate_bounds",
    "gemv",
    "kernels",
    "save_kernels",
    "sparse_gemv",
    "squared_norm",
    "sub",
    "to_device",
]
