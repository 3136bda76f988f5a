"""Smooths a picture, in the words of numba.cuda. The other files here do the same in theirs.

lanewise run examples/spellings/cuda_stencil.py
"""

import numpy as np
from numba import cuda


@cuda.jit(device=True)
def mean_around(a, i, j):
    return (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1]) / 4


@cuda.jit
def smooth(a, out):
    j, i = cuda.grid(2)
    if 0 < i < a.shape[0] - 1 and 0 < j < a.shape[1] - 1:
        out[i, j] = mean_around(a, i, j)


def main():
    a = cuda.to_device(np.arange(61.0 * 97).reshape(61, 97) ** 2 % 17)
    out = cuda.to_device(np.zeros(a.shape))
    smooth[(4, 8), (32, 8)](a, out)
    return out.copy_to_host()


if __name__ == "__main__":
    print("sum:", main().sum())
