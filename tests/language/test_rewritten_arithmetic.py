"""Arithmetic that the compiler does in a narrower type, or by other means, gives what Python gives."""

import math

import numpy as np
import pytest

from lanewise import cuda

INTEGERS = np.int32([0, 1, -1, 2, 7, 31, 32, 33, 63, 64, 65, -32, 2**31 - 1, -(2**31), 123456789, -98765])


def each(function, *arrays, dtype=np.float64):
    inner, out = cuda.jit(device=True)(function), np.zeros(len(arrays[0]), dtype)

    @cuda.jit
    def k(out, a, b):
        i = cuda.grid(1)
        if i < out.size:
            out[i] = inner(a[i], b[i])

    k[len(out) // 64 + 1, 64](out, arrays[0], arrays[-1])
    return out


def around(bound):
    with np.errstate(over="ignore"):
        nearest = np.float32(bound)
    neighbours = [np.nextafter(nearest, np.float32(side)) for side in (-np.inf, np.inf)]
    return np.float32([nearest, *neighbours, 0, np.nan, np.inf, -np.inf])


@pytest.mark.parametrize("bound", [0.1, 0.9, -0.1, -0.7, 1e30, 1e39, 1e-46, 16777217.0])
def test_a_float32_is_compared_with_the_whole_of_a_float64_literal(bound):
    def orders(x, _):
        first = (x < bound) + 2 * (x <= bound) + 4 * (x > bound) + 8 * (x >= bound) + 16 * (x == bound)
        return first + 32 * (bound < x) + 64 * (bound <= x) + 128 * (bound > x) + 256 * (bound >= x)

    assert each(orders, around(bound)).tolist() == [orders(x, x) for x in around(bound).tolist()]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_choice_between_a_float32_and_a_literal_is_rounded_only_when_it_is_stored(dtype):
    def clamp(x, y):
        best = -math.inf
        for term in (x, y):
            if term > best:
                best = term
        return math.floor(best if best > 0.3 else 2.999999999) + 0.0 if x < -1 else min(max(best, 0.1), 0.9)

    x, y = np.random.default_rng(0).normal(0, 1, (2, 200)).astype(np.float32)
    np.testing.assert_array_equal(each(clamp, x, y, dtype=dtype), dtype(list(map(clamp, x.tolist(), y.tolist()))))


def test_a_quotient_of_integers_is_truncated_or_floored():
    def parts(t, n):
        return int(t / 7) + 3 * int(abs(t + 0) / (n % 100 + 1)) + 5 * int(math.floor(t / 1000))

    t, n = (grid.ravel() for grid in np.meshgrid(INTEGERS, INTEGERS))
    assert each(parts, t, n, dtype=np.int64).tolist() == list(map(parts, t.tolist(), n.tolist()))


def test_a_shift_by_any_count_keeps_the_low_half_of_its_64_bits():
    x, n = (grid.ravel() for grid in np.meshgrid(INTEGERS, INTEGERS[(INTEGERS >= 0) & (INTEGERS < 64)]))
    np.testing.assert_array_equal(each(lambda x, n: x >> n, x, n, dtype=np.int32), np.int64(x) >> n)
    np.testing.assert_array_equal(each(lambda x, n: x << n, x, n, dtype=np.int32), np.int32(np.int64(x) << n))


def test_powers_of_two_and_of_minus_one():
    n = np.arange(-5, 70)
    assert each(lambda n, _: (-1) ** n, n).tolist() == [(-1) ** k for k in n.tolist()]
    assert each(lambda n, _: 2**n, n, dtype=np.uint64).tolist() == [2**k % 2**64 if k >= 0 else 0 for k in n.tolist()]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_length_is_compared_as_it_would_be_if_it_were_kept(dtype):
    angles = np.linspace(0, 7, 600)
    radii = 2 + np.finfo(dtype).eps * np.resize([0, 1, -1, 3, -3, 99, -99, 300, -300, 3e3, -3e3], angles.size)
    x, y = dtype(radii * np.cos(angles)), dtype(radii * np.sin(angles))
    huge = np.finfo(dtype).max
    x[:6], y[:6] = (0, 2, np.inf, np.nan, huge, 1 / huge), (0, 0, np.nan, 1, 1, 0)
    lengths = each(lambda x, y: math.hypot(x, y), x, y)
    orders = each(lambda x, y: (math.hypot(x, y) < 2) + 2 * (math.hypot(x, y) >= 2) + 4 * (math.hypot(x, y) == 2), x, y)
    np.testing.assert_array_equal(orders, (lengths < 2) + 2 * (lengths >= 2) + 4 * (lengths == 2))


def test_a_sum_is_divided_alike_on_both_sides_of_32_bits():
    def parts(a, b):
        return (a + b) % 255 + 256 * ((3 * a + b) // 7) + (2 * a - b) // (abs(b + 0) + 1) + (a * 4) % (abs(b * 3) + 1)

    a, b = (grid.ravel() for grid in np.meshgrid(INTEGERS, INTEGERS))
    assert each(parts, a, b, dtype=np.int64).tolist() == list(map(parts, a.tolist(), b.tolist()))


def test_small_terms_carry_a_sum_past_32_bits():
    def total(start, n):
        for k in range(9):
            if k == n % 11:
                break
            for j in range(3):
                start += (n >> j) % 256
            start -= k
        return start

    start, n = (grid.ravel() for grid in np.meshgrid(INTEGERS, INTEGERS))
    assert each(total, start, n, dtype=np.int64).tolist() == list(map(total, start.tolist(), n.tolist()))


def test_an_index_that_a_function_has_clamped_does_not_wrap():
    @cuda.jit
    def clamp(i):
        return min(max(i, 0), 9)

    @cuda.jit
    def pick(table, places, out):
        out[cuda.threadIdx.x] = table[clamp(places[cuda.threadIdx.x])]

    table, out = np.arange(10, 20), np.zeros(len(INTEGERS), np.int64)
    pick[1, len(out)](table, INTEGERS, out)
    np.testing.assert_array_equal(out, table[INTEGERS.clip(0, 9)])
    assert "wrap" not in pick.source("cuda", table, INTEGERS, out)


def test_a_long_loop_that_skips_one_iteration():
    @cuda.jit
    def others(out):
        i, total = cuda.grid(1), 0
        for j in range(300):
            if j != i:
                total += j
        out[i] = total

    out = np.zeros(320, np.int64)
    others[5, 64](out)
    assert out.tolist() == [sum(range(300)) - (i if i < 300 else 0) for i in range(320)]
    assert "end = opaque" in others.source("cuda", out, blocks=5, threads=64)
