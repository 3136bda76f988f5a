"""Threads that each work on a row or a short local array of their own."""

import re

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda

pytestmark = pytest.mark.cpu


@pytest.fixture(autouse=True, params=[("always", "width=32"), ("never", "width=16"), ("always", "width=8", "avx2")])
def schedule(request, monkeypatch):
    for name, value in zip(("LANEWISE_TAILOR", "LANEWISE_SCHEDULE", "LANEWISE_CPU_ISA"), request.param):
        monkeypatch.setenv(name, value)


def running_sum():
    @cuda.jit
    def add_up(rows, out, n):
        i = cuda.grid(1)
        if i < n:
            total = 0
            for k in range(rows.shape[1]):
                total += rows[i, k]
                out[i, k] = total

    return add_up


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.int64])
@pytest.mark.parametrize("n", [1, 37, 63])
def test_the_last_gang_walks_only_the_rows_that_there_are(dtype, n):
    rows, whole = np.random.default_rng(0).integers(0, 3, (n, 70)).astype(dtype), np.full((64, 70), 9, dtype)
    out = cuda.to_device(whole)
    running_sum()[1, 64](rows, out[:n], n)
    np.testing.assert_array_equal(out.copy_to_host(), np.concatenate([rows.cumsum(1), whole[n:]]))


def test_a_row_past_the_last_strays():
    with pytest.raises(lw.DeviceError, match=r"(?s)out of the bounds of `rows`.*thread \(37, "):
        running_sum()[1, 64](np.zeros((37, 70), np.float32), np.zeros((38, 70), np.float32), 38)


@pytest.mark.parametrize("n", [32, 45])
def test_a_row_that_is_read_in_a_triangle_and_under_a_condition(n):
    @cuda.jit
    def weigh(rows, weights, out):
        i = cuda.grid(1)
        for r in range(len(weights)):
            if i < len(rows) and i % 5 != r % 5:
                for k in range(1, r % 12):
                    out[i] += weights[r] * (rows[i, k] - 2 * rows[i, k - 1])

    rows, weights, out = np.random.default_rng(0).integers(0, 99, (n, 11), np.int32), np.arange(60), np.zeros(n, int)
    weigh[1, 64](rows, weights, out)
    steps = rows[:, 1:] - 2 * rows[:, :-1]
    expected = sum(r * steps[:, : max(r % 12 - 1, 0)].sum(1) * (np.arange(n) % 5 != r % 5) for r in weights)
    np.testing.assert_array_equal(out, expected)


def tally(bins, dtype):
    @cuda.jit
    def count(votes, out):
        i = cuda.grid(1)
        counts = cuda.local.array(bins, dtype)
        for k in range(bins):
            counts[k] = k
        for k in range(len(votes)):
            if votes[k, i] != 1:
                counts[votes[k, i]] += 1
        for k in range(bins):
            out[i, k] = counts[k]

    return count


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.float64])
@pytest.mark.parametrize("bins", [1, 4, 8, 9])
def test_each_lane_counts_in_its_own_local_array(bins, dtype):
    votes, out = np.random.default_rng(0).integers(-bins, bins, (40, 64)), np.zeros((64, bins), dtype)
    tally(bins, dtype)[1, 64](votes, out)
    counts = [np.bincount(mine[mine != 1] % bins, minlength=bins) for mine in votes.T]
    np.testing.assert_array_equal(out, counts + np.arange(bins))


def test_a_place_past_a_short_local_array_strays():
    votes = np.zeros((3, 64), int)
    votes[1, 41] = 4
    with pytest.raises(lw.DeviceError, match=r"(?s)out of the bounds of `counts`.*thread \(41, "):
        tally(4, np.int32)[1, 64](votes, np.zeros((64, 4), np.int32))


def test_a_short_local_array_is_never_gathered():
    code = tally(4, np.float32).source("llvm", np.zeros((40, 64), np.int32), np.zeros((64, 4), np.int32), threads=64)
    assert not re.search(r"(gather|scatter)\.v\d+f32|insertelement <\d+ x float> %", code)


def test_the_last_gang_loads_its_own_lanes_in_place():
    rows = np.zeros((37, 70), np.float32)
    code = running_sum().source("llvm", rows, rows.copy(), 37, threads=64)
    assert re.search(r"load i32, ptr %\S+, align 1", code)
