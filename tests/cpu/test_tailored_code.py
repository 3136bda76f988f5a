"""What a large launch gains from code for its exact sizes, and the loops and rows that are fast either way."""

import math
import re

import numpy as np
import pytest

from lanewise import cuda, float32

pytestmark = pytest.mark.cpu

N = 2**16


def floats(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


def text_of(kernel, *arguments, language="llvm", blocks=N // 256, threads=256):
    return kernel.source(language, *arguments, blocks=blocks, threads=threads)


def variants(kernel):
    return sum(typed.variants for typed in kernel.overloads.values())


def shift():
    @cuda.jit
    def shift(a, out, n, step):
        i = cuda.grid(1)
        if i < n:
            out[i] = a[(i + step) % n]

    return shift


def test_a_large_launch_has_no_guard_and_no_division(monkeypatch):
    monkeypatch.setenv("LANEWISE_SCHEDULE", "cuts=off")
    arguments = floats(N), floats(N), N, 5
    assert not re.search("access_lanes|div ", text_of(shift(), *arguments))
    monkeypatch.setenv("LANEWISE_TAILOR", "never")
    assert "access_lanes" in text_of(shift(), *arguments)


def test_many_large_sizes_compile_a_few_times_and_are_all_right():
    kernel = shift()
    for n in range(N, N + 20):
        a, out = floats(n), floats(n)
        kernel[n // 256 + 1, 256](a, out, n, 3)
        np.testing.assert_array_equal(out, np.roll(a, -3))
    assert variants(kernel) == 5


def test_a_step_number_is_left_free_once_it_changes():
    kernel, a, out = shift(), floats(N), floats(N)
    for step in range(20):
        kernel[N // 256, 256](a, out, N, step)
        np.testing.assert_array_equal(out, np.roll(a, -step))
    assert variants(kernel) == 2


def test_a_small_launch_first_does_not_cost_a_large_one_its_own_code():
    kernel = shift()
    for n in (100, N, 200, N):
        kernel[n // 256 + 1, 256](floats(n), floats(n), n, 1)
    assert variants(kernel) == 2


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_larger_grid_does_not_run_the_code_of_a_smaller_one(axis):
    @cuda.jit
    def fill(out):
        i = cuda.grid(3)[axis]
        if i < out.size:
            out[i] = 1

    memory = np.zeros(2 * N)
    for blocks in (N // 64, 2 * N // 64):
        fill[tuple(np.roll([blocks, 1, 1], axis)), tuple(np.roll([64, 1, 1], axis))](memory[:N])
    assert memory.sum() == N


def test_gangs_away_from_the_edges_of_a_stencil_run_straight_code():
    @cuda.jit
    def smooth(a, out):
        i = cuda.grid(1)
        if 0 < i < a.size - 1:
            out[i] = a[i - 1] + a[i] + a[i + 1]

    blocks = text_of(smooth, floats(N), floats(N)).split("\n\n")
    assert max(len(re.findall(r"load <\d+ x float>", block)) for block in blocks) == 3


@cuda.jit
def sparse_product(starts, columns, values, x, out):
    row = cuda.grid(1)
    total = float32(0)
    for k in range(starts[row], starts[row + 1]):
        total += values[k] * x[columns[k]]
    out[row] = total


@pytest.mark.parametrize("tailoring", ["never", "always"])
def test_a_row_of_a_sparse_matrix_is_guarded_at_its_ends(tailoring, monkeypatch):
    monkeypatch.setenv("LANEWISE_TAILOR", tailoring)
    monkeypatch.setenv("LANEWISE_GANG_WIDTH", "1")
    indices = np.zeros(N + 1, np.int32)
    blocks = text_of(cuda.jit(sparse_product.py_func), indices, indices, floats(N), floats(N), floats(N)).split("\n\n")
    assert any("load float" in block and "load i32" in block for block in blocks)


def test_threads_that_copy_whole_rows_move_them_as_vectors():
    @cuda.jit
    def look_up(keys, table, out):
        i = cuda.grid(1)
        for k in range(table.shape[1]):
            out[i, k] = table[keys[i], k]

    keys, table, out = np.arange(N // 8) % 50 - 7, floats(50, 64), floats(N // 8, 64)
    assert re.search(r"store <\d+ x float>", text_of(look_up, keys, table, out, blocks=N // 8 // 256))
    look_up[N // 8 // 256, 256](keys, table, out)
    np.testing.assert_array_equal(out, table[keys])


@pytest.mark.parametrize("columns", [2, 3, 4])
def test_short_rows_are_stored_as_whole_vectors(columns, monkeypatch):
    @cuda.jit
    def move(position, velocity):
        i = cuda.grid(1)
        for k in range(columns):
            position[i, k] += velocity[i, k]

    monkeypatch.setenv("LANEWISE_GANG_WIDTH", "8")
    position, velocity = floats(N, columns), floats(N, columns) + 1
    assert "store float" not in text_of(move, position, velocity)
    expected = position + velocity
    move[N // 256, 256](position, velocity)
    np.testing.assert_array_equal(position, expected)


def test_a_store_in_both_arms_of_a_branch_needs_no_mask():
    @cuda.jit
    def grade(a, out):
        i = cuda.grid(1)
        if a[i] > 200:
            out[i] = 2
        elif a[i] > 100:
            out[i] = 1
        else:
            out[i] = 0

    a, out = np.arange(N).astype(np.uint8), np.zeros(N, np.uint8)
    assert not re.search("store i8|masked.store", text_of(grade, a, out))
    grade[N // 256, 256](a, out)
    np.testing.assert_array_equal(out, np.digitize(a, [101, 201]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_vectors_of_64_bit_integers_become_floats_without_leaving_their_registers(dtype):
    @cuda.jit
    def convert(a, out):
        i = cuda.grid(1)
        out[i] = a[i]

    rng = np.random.default_rng(0)
    a = rng.integers(-(2**63), 2**63, N) >> np.repeat(np.arange(64), N // 64)
    a[:4] = -(2**63), 2**63 - 1, 2**53 + 1, 2**60 + 2**36 + 1
    out = np.zeros(N, dtype)
    convert[N // 256, 256](a, out)
    np.testing.assert_array_equal(out, a.astype(dtype))
    if dtype == np.float64:
        assert "cvtsi2s" not in text_of(convert, a, out, language="asm")


def test_a_position_becomes_a_float_in_32_bits():
    @cuda.jit
    def ramp(out):
        i = cuda.grid(1)
        out[i] = 0.1 * i

    assert re.search(r"sitofp <\d+ x i32>", text_of(ramp, floats(N)))


def test_a_small_number_is_divided_in_32_bits_by_any_divisor():
    @cuda.jit
    def remainder(divisors, out):
        i = cuda.grid(1)
        if divisors[i] > 0:
            out[i] = i % divisors[i]

    divisors, out = 2 ** (np.arange(N) % 63) + np.arange(N) % 2, np.zeros(N, np.int64)
    assert not re.search(r"div <\d+ x i64>", text_of(remainder, divisors, out))
    remainder[N // 256, 256](divisors, out)
    np.testing.assert_array_equal(out, np.arange(N) % divisors)


@pytest.mark.parametrize("largest", [2**23 - 1, 2**24 + 5])
def test_a_quotient_just_under_a_whole_number_is_not_rounded_up(largest):
    @cuda.jit
    def divide(a, b, out):
        i = cuda.grid(1)
        x, y = a[i], b[i]
        if 0 <= x <= largest and y > 0:
            out[i] = x // y

    b = np.int32(np.random.default_rng(0).integers(1, largest, N) >> np.arange(N) % 23) + 1
    a, out = largest // b * b - 1, np.zeros(N, np.int32)
    assert bool(re.search(r"fdiv <\d+ x float>", text_of(divide, a, b, out))) == (largest < 2**23)
    divide[N // 256, 256](a, b, out)
    np.testing.assert_array_equal(out, np.maximum(a, 0) // b)


def test_gangs_do_not_lie_along_an_axis_with_few_threads():
    @cuda.jit
    def logarithms(a, out):
        i, z = cuda.grid(2)
        out[i, z] = math.log(a[i] + z)

    def schedule(rows):
        return text_of(
            logarithms, np.ones(64), np.zeros((64, 2 * rows)), language="schedule", blocks=(2, rows), threads=(32, 2)
        )

    assert "along=x" in schedule(1)
    assert "along=y" in schedule(64)
