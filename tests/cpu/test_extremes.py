"""`min` and `max` pass over a NaN and take -0 before 0, in each of the forms that the back end has for them."""

import itertools
import re

import numpy as np
import pytest

from lanewise import cuda

pytestmark = pytest.mark.cpu


def least(a):
    """Along the first axis."""
    smallest = np.fmin.reduce(a)
    return np.where(smallest == 0, np.where(((a == 0) & np.signbit(a)).any(axis=0), -0.0, 0.0), smallest)


def extremes(a, counts, out):
    i = cuda.grid(1)
    if i < out.shape[1]:
        low = high = some = a[0, i]
        for k in range(1, len(a)):
            low, high = min(low, a[k, i]), max(a[k, i], high)
            low = min(low, a[k, i])
            if k < counts[i]:
                some = max(some, a[k, i])
        out[0, i], out[1, i], out[2, i] = low, high, some
        out[3, i], out[4, i] = min(a[0, i], a[1, i]), max(a[0, i], a[1, i])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("isa", "width"), [("avx512", 16), ("avx2", 8), ("avx2", 1), ("sse2", 1), ("sse2", 4)])
def test_every_order_of_special_values_gives_the_right_bits(monkeypatch, dtype, isa, width):
    monkeypatch.setenv("LANEWISE_CPU_ISA", isa)
    monkeypatch.setenv("LANEWISE_SCHEDULE", f"width={width}")
    monkeypatch.setenv("LANEWISE_TAILOR", "never")
    tiny = np.finfo(dtype).smallest_subnormal
    values = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, tiny, -tiny, 1]
    a = np.array(list(itertools.product(values, repeat=4)), dtype).T.copy()
    counts, out = np.arange(a.shape[1]) % 5, np.zeros((5, a.shape[1]), dtype)
    cuda.jit(extremes)[52, 128](a, counts, out)
    some = np.where(np.arange(4)[:, None] < counts, a, a[0])
    expected = np.array([least(a), -least(-a), -least(-some), least(a[:2]), -least(-a[:2])])
    np.testing.assert_array_equal(out, expected)
    np.testing.assert_array_equal(np.signbit(out[out == 0]), np.signbit(expected[out == 0]))


def test_a_loop_leaves_the_sign_of_a_zero_until_its_end(monkeypatch):
    @cuda.jit
    def lowest(a, out):
        i = cuda.grid(1)
        best = out[i]
        for k in range(len(a)):
            best = min(best, a[k, i])
        out[i] = best

    monkeypatch.setenv("LANEWISE_SCHEDULE", "width=1")
    text = lowest.source("llvm", np.zeros((99, 64), np.float32), np.zeros(64, np.float32), blocks=1, threads=64)
    assert re.search(r"llvm\.smin\.v4i32", text)
