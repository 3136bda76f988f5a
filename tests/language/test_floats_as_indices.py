"""What the compiler works out about a float never changes the integer that is made of it."""

import math

import numpy as np
import pytest

from lanewise import cuda, float32, int32

EDGES = [0, 1e-45, 1e-30, 0.5, 1, 62.999996, 63, 64, 64.00001, 2**31 - 128, 2**31, 1e19, 3e38, math.inf, math.nan]


def clamped(x, i):
    return min(max(x, 0.0), 63.0)


def clamped_from_above_first(x, i):
    return max(min(x, float32(64)), float32(-0.5)) * float32(0.99)


def checked(x, i):
    return x if 0 <= x < 64 else 7.5


def checked_with_its_end(x, i):
    return math.ceil(x) if -1 < x <= 64 else 0.0


def checked_for_the_opposite(x, i):
    return 1.5 if x < 0 or x >= 64 else x


def checked_by_size(x, i):
    return math.floor(x * 0.5) if abs(x) < 64 else -3.0


def checked_as_a_sum(x, i):
    return x + 0.5 if x + 0.5 >= 1 and x + 0.5 < 64 else 2.0


def too_large(x, i):
    return min(max(x, -(2.0**31) - 1), 2.0**31)


def from_the_position(x, i):
    return math.floor(float32(31.5) + (float32(i) / float32(32) - float32(0.5)) * float32(64))


def divided_by_what_may_be_zero(x, i):
    return float32(i - 3) / min(max(x, float32(0)), float32(1))


def infinity_times_zero(x, i):
    return min(max(x, 0.0) * float32(i), 5.0) + max(x, 0.0) * 0.0


def root_of_what_may_be_negative(x, i):
    return math.sqrt(min(max(x, -1.0), 64.0))


def wave(x, i):
    return 8 * math.sin(x) if i % 2 else 8 * math.cos(min(max(x, 0.0), 0.5))


def grown_in_a_loop(x, i):
    y = min(max(x, 0.0), 2.0)
    for _ in range(i):
        y *= 3
    return y


FORMULAS = [
    clamped,
    clamped_from_above_first,
    checked,
    checked_with_its_end,
    checked_for_the_opposite,
    checked_by_size,
    checked_as_a_sum,
    too_large,
    from_the_position,
    divided_by_what_may_be_zero,
    infinity_times_zero,
    root_of_what_may_be_negative,
    wave,
    grown_in_a_loop,
]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("formula", FORMULAS, ids=lambda formula: formula.__name__)
def test_the_integer_is_the_one_that_the_stored_float_gives(formula, dtype):
    @cuda.jit
    def convert(x, wide, narrow, real):
        i = cuda.threadIdx.x
        y = formula(x[i], i)
        wide[i], narrow[i], real[i] = int(y), int32(y), y

    @cuda.jit
    def convert_stored(real, wide, narrow):
        i = cuda.threadIdx.x
        wide[i], narrow[i] = int(real[i]), int32(real[i])

    x = np.array(EDGES + [-edge for edge in EDGES], dtype)
    wide, narrow, real = np.zeros(len(x), np.int64), np.zeros(len(x), np.int32), np.zeros(len(x))
    convert[1, len(x)](x, wide, narrow, real)
    expected_wide, expected_narrow = np.zeros_like(wide), np.zeros_like(narrow)
    convert_stored[1, len(x)](real, expected_wide, expected_narrow)
    np.testing.assert_array_equal(wide, expected_wide)
    np.testing.assert_array_equal(narrow[real == real], expected_narrow[real == real])


def test_a_clamped_coordinate_needs_no_second_version_and_no_wrap():
    @cuda.jit
    def sample(table, places, out):
        i = cuda.grid(1)
        at = int(min(max(places[i], float32(0)), float32(62)))
        out[i] = table[at] + table[at + 1]

    code = sample.source("cuda", *[np.zeros(64, np.float32)] * 3)
    assert "wrap" not in code
    assert "int at = " in code
    assert "else" not in code
