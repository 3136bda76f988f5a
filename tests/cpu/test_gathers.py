"""Gathers work out their offsets in 32 bits and join the arms of branches, and still catch every stray access."""

import re

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda

pytestmark = pytest.mark.cpu

TABLE = np.arange(40 * 8, dtype=np.int32).reshape(40, 8)


@pytest.fixture(autouse=True, params=[("always", "width=16 gathers=scalar"), ("never", "width=8 gathers=vector")])
def schedule(request, monkeypatch):
    for name, value in zip(("LANEWISE_TAILOR", "LANEWISE_SCHEDULE"), request.param):
        monkeypatch.setenv(name, value)


def pick(table, rows, columns, out):
    i = cuda.grid(1)
    out[i] = table[rows[i], columns[i]]


@pytest.mark.parametrize("table", [TABLE, TABLE[::-1], TABLE.T.copy().T, TABLE[:, ::-1]], ids=range(4))
def test_any_index_within_its_axis_is_right(table):
    rows, columns, out = np.arange(64) - 40, np.arange(64, dtype=np.int32) % 16 - 8, np.zeros(64, np.int32)
    cuda.jit(pick)[1, 64](table, rows, columns, out)
    np.testing.assert_array_equal(out, table[rows, columns])


@pytest.mark.parametrize(
    ("dtype", "strays"),
    [
        (np.int32, [(2**29, 0), (2**29 - 1, 8), (-(2**29) - 40, 0), (2**28, 2**31 - 1)]),
        (np.int64, [(2**32, 0), (0, 2**32 + 1), (-(2**32), 0), (2**28, 2**31)]),
        (np.uint32, [(2**31, 0), (1, 2**32 - 1)]),
        (np.uint64, [(2**32, 0), (2**64 - 2**29 - 40, 0)]),
    ],
)
def test_an_offset_that_is_inside_only_in_its_low_half_strays(dtype, strays):
    kernel = cuda.jit(pick)
    for stray in strays:
        rows, columns = np.ones((2, 64), dtype)
        rows[21], columns[21] = stray
        with pytest.raises(lw.DeviceError, match=r"(?s)out of the bounds of `table`.*thread \(21, "):
            kernel[1, 64](TABLE, rows, columns, np.zeros(64, np.int32))


def test_a_gather_by_row_and_column_multiplies_in_32_bits():
    rows = np.zeros(64, np.int32)
    text = cuda.jit(pick).source("llvm", TABLE, rows, rows, rows.copy(), blocks=1, threads=64)
    assert re.search(r"mul <\d+ x i32>", text)


def descend(nodes, keys, out):
    i = cuda.grid(1)
    node = keys[i] >> 1
    if keys[i] & 1:
        node = nodes[node, 2]
    else:
        node = nodes[node, 5] + 1
    out[i] = node


@pytest.mark.parametrize("one_lane", [False, True])
def test_loads_in_both_arms_keep_their_values_and_their_lines(one_lane, monkeypatch):
    if one_lane:
        monkeypatch.setenv("LANEWISE_SCHEDULE", "width=1")
    kernel, keys, out = cuda.jit(descend), np.arange(64, dtype=np.int32) - 20, np.zeros(64, np.int32)
    kernel[1, 64](TABLE, keys, out)
    np.testing.assert_array_equal(out, np.where(keys & 1, TABLE[keys >> 1, 2], TABLE[keys >> 1, 5] + 1))
    for keys[9], line in [(101, r"nodes\[node, 2\]"), (100, r"nodes\[node, 5\]")]:
        with pytest.raises(lw.DeviceError, match=rf"(?s)(?=.*thread \(9, ).*{line}"):
            kernel[1, 64](TABLE, keys, out)


def shifted(signal, shifts, out):
    i = cuda.grid(1)
    at = np.int32(i + shifts[0])
    if at < 50:
        out[i] = signal[at]


def test_a_32_bit_index_that_may_overflow_is_still_a_run():
    kernel, signal, out = cuda.jit(shifted), np.arange(100, dtype=np.float32), np.zeros(64, np.float32)
    for shift in (-70, -9, 0, 11):
        out[:] = -1
        kernel[1, 64](signal, np.int32([shift]), out)
        places = np.arange(64) + shift
        np.testing.assert_array_equal(out, np.where(places < 50, signal[places], -1))
    with pytest.raises(lw.DeviceError, match=r"(?s)out of the bounds of `signal`.*thread \(5, "):
        kernel[1, 64](signal, np.int32([2**31 - 5]), out)
    assert "gather" not in kernel.source("llvm", signal, np.int32([0]), out, blocks=1, threads=64)


def diagonals(values, limits, out):
    table = cuda.shared.array((20, 21), np.int16)
    t = cuda.threadIdx.x
    for k in range(t, 420, 64):
        table[k // 21, k % 21] = values[k]
    cuda.syncthreads()
    if limits[0] <= t < limits[1]:
        out[t] = table[t - limits[2], 19 - t + limits[2]]


def test_idle_lanes_may_lie_outside_a_shared_array_and_active_ones_may_not():
    kernel, values = cuda.jit(diagonals), np.arange(420, dtype=np.int16)
    for first in (0, 7, 31, 44):
        out = np.zeros(64, np.int16)
        kernel[1, 64](values, np.array([first, first + 20, first]), out)
        np.testing.assert_array_equal(out, np.pad(values[19:400:20], (first, 44 - first)))
    with pytest.raises(lw.DeviceError, match=r"(?s)out of the bounds of `table`.*thread \(27, "):
        kernel[1, 64](values, np.array([7, 28, 7]), out)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("step", [1, -1, 3])
def test_a_gang_at_the_end_of_an_array_leaves_its_idle_lanes_out(dtype, step):
    @cuda.jit
    def relax(values, out, start, n):
        i = cuda.grid(1)
        for k in range(len(values)):
            if i < n and values[k] > 0:
                out[start + step * i] += values[k]

    values, start = np.arange(9, dtype=dtype), 20 if step < 0 else 0
    room = np.zeros(200, dtype)
    out = room[64 : 64 + 20 * abs(step) + 1]
    relax[1, 64](values, out, start, 21)
    assert out[:: abs(step)].tolist() == [36] * 21
    assert room.sum() == 36 * 21
    with pytest.raises(lw.DeviceError, match=r"(?s)out of the bounds of `out`.*thread \((21|42), "):
        relax[1, 64](values, out, start, 43)
