"""Loops that the compiler counts anew, or moves loads and sums out of, do what Python does."""

import numpy as np
import pytest

from lanewise import cuda

from .support import agrees_with_python

VALUES = np.random.default_rng(0).integers(-50, 50, 40)


@pytest.fixture(autouse=True, params=["always", "never"])
def tailoring(request, monkeypatch):
    monkeypatch.setenv("LANEWISE_TAILOR", request.param)


def test_a_window_keeps_its_ends_its_jumps_and_its_last_index():
    def k(out, a):
        for i in range(a.size):
            low, high, j = max(0, i - 3), min(i + 4, a.size), -7
            for j in range(low, high):
                if a[j] < -30:
                    continue
                if a[j] > 40:
                    break
                out[i] += a[j]
            out[i] += 1000 * j

    agrees_with_python(k, VALUES, size=40)


def test_a_window_may_be_empty_or_run_backwards_in_steps():
    def k(out, a):
        for i in range(a.size):
            for j in range(i + 2, i - 5, -3):
                out[i] = 3 * out[i] + j
            for j in range(i + 2, i - 5):
                out[i] += j
            for j in range(max(i - 1, 20), min(i + 2, 10)):
                out[i] += j

    agrees_with_python(k, VALUES, size=40)


def test_a_window_is_fixed_when_its_loop_starts():
    def k(out, a):
        for i in range(a.size):
            middle, limit = i, 30
            low, high = middle - 2, min(middle + 3, limit + i % 2)
            if a[i] > 0:
                middle += 1
            for j in range(low, middle + 3):
                out[i] += j
            for j in range(low, high):
                out[i] += j
                middle, limit = middle + 1, limit - 1

    agrees_with_python(k, VALUES, size=40)


def test_a_thread_that_never_reaches_a_load_does_not_stray():
    @cuda.jit
    def pull(a, out):
        i = cuda.grid(1)
        for j in range(a.size):
            if 3 <= i < a.size + 3 and a[j] > 0:
                out[i] += a[i - 3] * j

    out = np.zeros(128, np.int64)
    pull[1, 128](VALUES, out)
    np.testing.assert_array_equal(out, np.pad(VALUES * np.flatnonzero(VALUES > 0).sum(), (3, 85)))


def test_sums_under_conditions_touch_only_the_elements_that_they_reach():
    def k(out, a):
        for i in range(-200, 4):
            for j in range(a.size):
                if i < 0 or a[j] < 0:
                    continue
                if a[j] % 2:
                    out[i] += a[j]
                    out[i + 4] -= 1
                else:
                    out[i] *= -1
                if out[i + 4] < -3:
                    out[i + 8] += 1

    agrees_with_python(k, VALUES)


def test_an_index_far_below_zero_on_a_later_axis_reaches_the_row_before():
    @cuda.jit
    def pick(table, places, out):
        i = cuda.grid(1)
        out[i] = table[places[i, 0], places[i, 1]]

    out = np.zeros(4, np.int64)
    pick[1, 4](VALUES.reshape(5, 8), np.int32([[-5, 0], [-1, -8], [4, 7], [2, -9]]), out)
    np.testing.assert_array_equal(out, VALUES[[0, 32, 39, 15]])


def test_a_loop_that_halves_a_constant_may_also_change_it_otherwise():
    def k(out, a):
        step = 16
        while step > 0:
            out[step % 7] += a[step]
            step //= 2
            out[step + 1] += 1
        step = 1
        while step < 16:
            out[step] += 100
            if a[step] > 0:
                step += 1
            step *= 2
        if a[0] > 0:
            step = 2
        while step < 20:
            out[step // 2] += 1000
            step *= 3

    agrees_with_python(k, VALUES)


def test_a_chain_of_choices_whose_last_arm_jumps_takes_the_first_that_holds():
    def k(out, a):
        for i in range(a.size):
            x = a[i]
            if x > 30:
                x = 1
            elif x % 2 == 0:
                x = 2
            elif 100 // (x + 100) > 0:
                x = 3
            else:
                out[i] = -x
                continue
            out[i] = x

    agrees_with_python(k, VALUES, size=40)


@pytest.mark.parametrize("is_unrolled", [False, True])
def test_sums_under_conditions_on_their_own_index_reach_their_own_element(is_unrolled):
    @cuda.jit
    def count(a, first, out):
        i = cuda.grid(1)
        for j in range(first[0], a.size):
            value = a[j]
            if is_unrolled:
                for side in range(2):
                    if (i <= 50 and value > 0) if side == 0 else (i >= 50 and value < 0):
                        out[i] += 1
                continue
            if i <= 50 and value > 0:
                out[i] += 1
            if i >= 50 and value < 0:
                out[i] += 1

    i = np.arange(128)
    out = 100 * i
    count[2, 64](VALUES, np.zeros(1, np.int32), out)
    np.testing.assert_array_equal(out, 100 * i + (i <= 50) * (VALUES > 0).sum() + (i >= 50) * (VALUES < 0).sum())


def test_a_short_loop_keeps_its_jumps_when_it_is_unrolled():
    def k(out, a):
        for i in range(a.size - 4):
            j = -1
            for j in range(4):
                if a[i + j] < -20:
                    if a[i + j] % 2:
                        continue
                    out[i] += 7
                if a[i + j] > 20:
                    if a[i + j] % 3:
                        break
                    continue
                out[i] = 2 * out[i] + a[i + j]
            else:
                out[i] += 500
            out[i] += 1000 * j

    agrees_with_python(k, VALUES, size=40)


@pytest.mark.parametrize("step", [3, -3])
def test_a_while_that_counts_takes_the_same_steps(step):
    def k(out, a, step):
        for i in range(a.size):
            j = a[i]
            while j <= 20:
                out[i] += j
                if out[i] < -900:
                    break
                j += step
            m = i
            while m >= 0:
                out[i] += a[m]
                m -= 2

    agrees_with_python(k, VALUES, step, size=40)


def test_a_counter_of_a_while_wraps():
    @cuda.jit
    def k(out, start, stop):
        i = start
        while i < stop:
            out[0] += 1
            if out[0] == 5:
                break
            i += 2

    out = np.zeros(1, np.int64)
    k[1, 1](out, 2**63 - 2, 2**63 - 1)
    assert out[0] == 5


@pytest.mark.parametrize("shift", [0, -25, 2**29 - 10, 2**31 - 10, 2**40])
def test_a_loop_from_loaded_indices_takes_them_at_any_size(shift):
    @cuda.jit
    def k(out, starts, a):
        i = cuda.grid(1)
        node, total = starts[i] + 1, 0
        while node != 0 and node != -1:
            total += a[node % 80 - 40] if node > 39 else a[node]
            node //= 2
        for j in range(starts[i], starts[i] + i % 5):
            total += a[j] if j < 40 else j
        out[i] = total + node

    def expected(i, start):
        halves = {(start + 1) >> count for count in range(64)} - {0, -1}
        walked = sum(VALUES[node % 80 - 40] if node > 39 else VALUES[node] for node in halves)
        return walked + sum(VALUES[j] if j < 40 else j for j in range(start, start + i % 5)) - (start < -1)

    starts, out = np.arange(64) * 7 % 64 + shift, np.zeros(64, np.int64)
    k[1, 64](out, starts, VALUES)
    assert out.tolist() == [expected(i, start) for i, start in enumerate(starts.tolist())]


def test_a_block_shares_out_a_table_in_strides():
    @cuda.jit
    def k(out):
        j = -1
        for j in range(cuda.threadIdx.x, 100, cuda.blockDim.x):
            out[j] += 1 + j
        out[100 + cuda.threadIdx.x] = j

    out = np.zeros(148, np.int64)
    k[1, 48](out)
    assert out.tolist() == [*range(1, 101), *(range(t, 100, 48)[-1] for t in range(48))]


def test_stores_that_are_merged_or_held_keep_their_order():
    def k(out, a):
        for i in range(20):
            if a[i] > 0:
                out[2 * i] = a[i]
                out[2 * i + 1] = out[2 * i] + 1
                out[i] = 5
            else:
                out[2 * i] = 3
                out[2 * i + 1] = 4
                out[i] = out[2 * i + 1]
            out[40 + i] = out[40 + i] + a[i] + out[39 + i]
            if out[40 + i] > 30:
                out[40 + i] = 30
            if a[i] < -30:
                continue
            out[40 + i] -= 1
            out[40 + a[i] % 20] += 100
            out[40 + i] *= 2

    agrees_with_python(k, VALUES, size=60)


@pytest.mark.parametrize(("first", "stop"), [(22, -1), (22, 2), (9, 4), (3, -1), (2, -1), (4, 9)])
def test_each_thread_walks_its_row_backwards(first, stop):
    @cuda.jit
    def k(out, rows, first, stop):
        i, total = cuda.grid(1), 0
        for j in range(first, max(stop, -1), -1):
            total = 2 * total + rows[i, j]
            out[i, j] = total

    rows = np.random.default_rng(0).integers(0, 9, (64, 23), np.int32)
    out, expected, total = np.zeros_like(rows), np.zeros_like(rows), 0
    k[1, 64](out, rows, first, stop)
    for j in range(first, stop, -1):
        expected[:, j] = total = 2 * total + rows[:, j]
    np.testing.assert_array_equal(out, expected)


def test_an_element_that_is_loaded_before_its_branch_reaches_only_the_threads_that_take_it():
    @cuda.jit
    def k(out, a):
        i, last = cuda.grid(1), 0
        for j in range(a.size):
            if a[j] > i - 32 and j + 1 < a.size and a[j + 1] < 0:
                last = a[j + 1]
        out[i] = last

    out = np.zeros(96, np.int64)
    k[1, 96](out, VALUES)
    pairs = [(99, 0), *zip(VALUES, VALUES[1:])]
    assert out.tolist() == [[b for a, b in pairs if (a > i - 32 and b < 0) or a == 99][-1] for i in range(96)]


def test_an_element_that_a_loop_may_overwrite_keeps_the_last_value_or_its_own():
    def k(out, a):
        out[:] = -1
        for i in range(a.size):
            for j in range(a.size):
                if a[j] > a[i] + 20:
                    out[i] = j

    agrees_with_python(k, VALUES, size=40)


def test_a_test_of_a_step_says_nothing_of_it_before_the_loop():
    def k(out, steps):
        for t in range(steps.size):
            step, i = steps[t], 0
            while i < 10:
                out[t] += 1
                if step < 1 or out[t] == 50:
                    break
                i += step

    agrees_with_python(k, np.array([3, 0, -1, -(2**62), 1]))
