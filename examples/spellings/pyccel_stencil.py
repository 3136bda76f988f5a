"""Smooths a picture, in the words of Pyccel.

lanewise run examples/spellings/pyccel_stencil.py
"""

import numpy as np
from pyccel import cuda
from pyccel.decorators import device, kernel


@device
def mean_around(a: "float64[:,:]", i: int, j: int) -> float:
    return (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1]) / 4


@kernel
def smooth(a: "float64[:,:]", out: "float64[:,:]"):
    i = cuda.blockIdx(1) * cuda.blockDim(1) + cuda.threadIdx(1)
    j = cuda.blockIdx(0) * cuda.blockDim(0) + cuda.threadIdx(0)
    if 0 < i < a.shape[0] - 1 and 0 < j < a.shape[1] - 1:
        out[i, j] = mean_around(a, i, j)


def main():
    a = np.arange(61.0 * 97).reshape(61, 97) ** 2 % 17
    out = cuda.host_empty(a.shape)
    out[:] = 0
    smooth[(4, 8), (32, 8)](a, out)
    cuda.synchronize()
    return out


if __name__ == "__main__":
    print("sum:", main().sum())
