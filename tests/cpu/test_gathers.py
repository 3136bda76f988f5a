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
