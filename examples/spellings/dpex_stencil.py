"""Smooths a picture, in the words of numba-dpex.

lanewise run examples/spellings/dpex_stencil.py
"""

import dpnp
import numba_dpex as dpex
import numpy as np
from numba_dpex import kernel_api as kapi


@dpex.device_func
def mean_around(a, i, j):
    return (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1]) / 4


@dpex.kernel
def smooth(item: kapi.Item, a, out):
    i, j = item.get_id(0), item.get_id(1)
    if 0 < i < a.shape[0] - 1 and 0 < j < a.shape[1] - 1:
        out[i, j] = mean_around(a, i, j)


def main():
    a = dpnp.asarray(np.arange(61.0 * 97).reshape(61, 97) ** 2 % 17)
    out = dpnp.zeros_like(a)
    dpex.call_kernel(smooth, kapi.Range(*a.shape), a, out)
    return dpnp.asnumpy(out)


if __name__ == "__main__":
    print("sum:", main().sum())
