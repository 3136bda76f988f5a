"""Saves the kernels that poisson.cpp needs: one of its own, and the solvers'."""

import math

import numpy as np

import lanewise as lw
from lanewise import cuda, solvers


@cuda.jit("void(float64[:, ::1], float64)")
def place_source(heat: np.ndarray, width: float) -> None:
    """A bell in the middle of the unit square, times the area of a cell."""
    column, row = cuda.grid(2)
    rows, columns = heat.shape
    if row < rows and column < columns:
        x, y = (column + 1) / (columns + 1) - 0.5, (row + 1) / (rows + 1) - 0.5
        heat[row, column] = math.exp(-(x * x + y * y) / width**2) / ((rows + 1) * (columns + 1))


lw.save_kernels("poisson.lwk", {"place_source": place_source, **solvers.kernels()})
