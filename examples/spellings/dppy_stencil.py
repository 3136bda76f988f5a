"""Smooths a picture, in the words of numba-dppy.

lanewise run examples/spellings/dppy_stencil.py
"""

import dpctl
import numba_dppy as dppy
import numpy as np


@dppy.func
def mean_around(a, i, j):
    return (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1]) / 4


@dppy.kernel
def smooth(a, out):
    i = dppy.get_global_id(0)
    j = dppy.get_global_id(1)
    if 0 < i < a.shape[0] - 1 and 0 < j < a.shape[1] - 1:
        out[i, j] = mean_around(a, i, j)


def main():
    a = np.arange(61.0 * 97).reshape(61, 97) ** 2 % 17
    out = np.zeros(a.shape)
    with dppy.device_context(dpctl.select_default_device()):
        smooth[a.shape, dppy.DEFAULT_LOCAL_SIZE](a, out)
    return out


if __name__ == "__main__":
    print("sum:", main().sum())
