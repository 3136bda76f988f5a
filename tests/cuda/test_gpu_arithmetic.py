"""The GPU and its twin agree on every operator at the edges of every type."""

import math

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda

pytestmark = pytest.mark.gpu


def on_both(kernel, values, columns):
    a, b = (grid.ravel() for grid in np.meshgrid(values, values))
    results = []
    for device in ("cuda", "cpu"):
        results.append(np.zeros((len(a), columns), values.dtype))
        with lw.Device(device):
            kernel[len(values), len(values)](a, b, results[-1])
    return results


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
def test_integers_wrap_alike(dtype):
    @cuda.jit
    def operate(left, right, out):
        i = cuda.grid(1)
        a, b, r, same = left[i], right[i], out[i], left.dtype.type
        r[0], r[1], r[2], r[3], r[4] = a + b, a - b, a * b, a // b, a % b
        r[5], r[6], r[7], r[8], r[9] = a << b, a >> b, a & b, a | ~b, -a
        r[10], r[11], r[12], r[13], r[14] = abs(a), min(a, b), max(a, b), a // same(4), a % same(3)
        r[15], r[16], r[17] = same(a + same(1)) > a, same(a * b) < same(0), same(a << same(3)) >> same(3)
        r[18], r[19], r[20] = cuda.popc(a), cuda.clz(a), (a * b) >> same(7)
        r[22], r[23] = a // (b & same(0x55)), a % (b & same(0x55))
        r[24], r[25] = (a & same(0x7D)) // (b & same(7)), (a & same(0x7D)) % same(5) - (b & same(0x7F)) // same(8)
        for _ in range(max(a, same(b - same(20))) if a > same(20) else b, b, same(7)):
            r[21] += 1

    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = [low, low + 1, high - 1, high, high // 2 + 1, 0, 1, 2, 7, 31, 32, 63, 64, *([-1, -7] if low else [])]
    np.testing.assert_array_equal(*on_both(operate, np.array(values, dtype), 26))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_floats_round_alike(dtype):
    @cuda.jit
    def operate(left, right, out):
        i = cuda.grid(1)
        a, b, r = left[i], right[i], out[i]
        r[0], r[1], r[2], r[3], r[4], r[5] = a + b, a - b, a * b, a / b, -a, abs(a)
        r[6], r[7], r[8], r[9], r[10] = min(a, b), max(a, b), a < b, a != b, math.sqrt(a)
        r[11], r[12], r[13] = math.floor(a), np.int32(a), np.int16(a)

    kind = np.finfo(dtype)
    values = [0, -0.0, 1, -2.5, 0.1, 3, 1 + kind.eps, kind.max, -kind.max, kind.smallest_subnormal, np.inf, np.nan]
    np.testing.assert_array_equal(*on_both(operate, np.array(values, dtype), 14))


def falling_range(a, out, m):
    for i in range(-1, -1 + ((m ^ 2) & 3) * -2, -2):
        out[0] += a[0] * i


def rising_range(a, out, m):
    for i in range(-7, -((m ^ 2) & 3) * 2):
        out[0] += a[0] * i


def falling_while(a, out, m):
    i = -1
    while i >= -((m ^ 2) & 3) * 2:
        out[0] += a[0] * i
        i -= 2


def symmetric_range(a, out, m):
    for i in range(m & 3, -(m & 3) - 1, -1):
        out[0] += a[0] * i * i


@pytest.mark.parametrize("function", [falling_range, rising_range, falling_while, symmetric_range])
def test_a_short_loop_to_a_negated_limit_runs_every_iteration(function):
    kernel = cuda.jit(function)
    got, expected = np.zeros((2, 8, 1), np.int64)
    for m in range(8):
        kernel[1, 1](np.int64([3]), got[m], np.int32(m))
        function([3], expected[m], m)
    np.testing.assert_array_equal(got, expected)
