"""The memory between the rows or elements of a view is outside the array, though it is within its extent."""

import contextlib

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda

pytestmark = pytest.mark.cpu

VIEWS = {
    "columns": lambda base: base[:, 3:40],
    "every other row": lambda base: base[::2],
    "steps": lambda base: base[1::3, 2:70:2],
    "reversed": lambda base: base[::-1, 60:10:-1],
    "transposed": lambda base: base[:, :5].T,
}
# Which element thread `i` names, for each way in which the vectoriser addresses memory.
PLACES = {
    "uniform": lambda i, k: (1, k),
    "along a row": lambda i, k: (1, i + k),
    "down a column": lambda i, k: (i % 64 if k < 0 else i, k),
    "scattered": lambda i, k: (i * i % 3, i * 7 % 5 + k),
}
THREADS = 36


@pytest.fixture(autouse=True, params=["never", "always"])
def tailoring(request, monkeypatch):
    monkeypatch.setenv("LANEWISE_TAILOR", request.param)


def numbered(*shape):
    return np.arange(np.prod(shape), dtype=np.int32).reshape(shape)


def landings(numbers, places):
    """`numbers` is a view of a numbered array. The number at each place, or None where that is not the view's."""
    own = set(numbers.flat)
    found = [int(numbers.flat[0] + np.dot(place, numbers.strides) // numbers.itemsize) for place in places]
    return [number if number in own else None for number in found]


def fails_if(strays):
    return pytest.raises(lw.DeviceError, match="out of the bounds of") if strays else contextlib.nullcontext()


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_loads_stores_and_atomics_reach_only_a_views_own_elements(place):
    @cuda.jit
    def touch(a, bounds, seen):
        i = cuda.grid(1)
        if i < bounds[1]:
            seen[i] = a[place(i, bounds[0])] & 0xFFFF
            a[place(i, bounds[0])] |= 1 << 16
            cuda.atomic.or_(a, place(i, bounds[0]), 1 << 17)

    for view in VIEWS.values():
        for k, count in [(0, 3), (0, THREADS), (4, 30), (30, THREADS), (36, 1), (37, 2), (79, THREADS), (85, 4)]:
            base, seen = numbered(45, 81), np.zeros(count, np.int32)
            landed = landings(view(base), [place(i, k) for i in range(count)])
            with fails_if(None in landed):
                touch[1, THREADS](view(base), np.int32([k, count]), seen)
            assert seen.tolist() == [number or 0 for number in landed], (k, count)
            assert np.flatnonzero(base >> 16).tolist() == sorted(set(landed) - {None}), (k, count)
            assert set(base.flat[np.flatnonzero(base >> 16)] >> 16) <= {3}


@pytest.mark.parametrize("width", ["1", "8"])
def test_a_loop_that_begins_and_ends_in_a_view_does_not_write_between(width, monkeypatch):
    @cuda.jit
    def fill(a, ends):
        for k in range(ends[0]):
            a[cuda.grid(1), k] = 1

    monkeypatch.setenv("LANEWISE_GANG_WIDTH", width)
    for end in (6, 7, 12):
        base = np.zeros((20, 10), np.int32)
        with fails_if(end > 6):
            fill[1, 8](base[:, :6], np.int32([end]))
        assert base[:8, :6].all()
        assert not base[:, 6:].any()


def running_sum(a, out, ends):
    y, total = cuda.grid(1), np.int32(0)
    for x in range(ends[0]):
        total += a[y, x]
        out[y, x] = total


@pytest.mark.parametrize("columns", [2, 4, 14])
def test_rows_of_a_view_are_walked_by_pieces_that_stay_out_of_its_gaps(columns, monkeypatch):
    monkeypatch.setenv("LANEWISE_GANG_WIDTH", "8")
    kernel, a = cuda.jit(running_sum), numbered(20, 20)[:, :columns]
    for end in (columns, 16):
        base = np.zeros((20, 20), np.int32)
        with fails_if(end > columns):
            kernel[1, 16](a, base[:, :columns], np.int32([end]))
        np.testing.assert_array_equal(base[:16, :columns], a[:16].cumsum(axis=1))
        assert not base[:, columns:].any()
    if columns > 8:
        assert "store <4 x i32>" in kernel.source("llvm", a, base[:, :columns], np.int32([end]), blocks=1, threads=16)


def test_only_an_index_outside_its_extent_makes_untailored_code_ask_where_the_gaps_are(monkeypatch):
    @cuda.jit
    def double(a):
        x, y = cuda.grid(2)
        a[y, x] *= 2

    monkeypatch.setenv("LANEWISE_TAILOR", "never")
    text = double.source("llvm", np.zeros((50, 50))[1:-1, 1:-1], blocks=(1, 6), threads=(32, 8))
    entry = text.partition("define ")[2].partition("\n  br ")[0]
    assert "find_gap" in text
    assert "find_gap" not in entry


def test_a_mirrored_view_is_loaded_by_whole_vectors():
    @cuda.jit
    def copy(a, out):
        x, y = cuda.grid(2)
        out[y, x] = a[y, x]

    a, out = numbered(9, 70)[::-1, 66:2:-1], np.zeros((9, 64), np.int32)
    copy[(2, 9), 32](a, out)
    np.testing.assert_array_equal(out, a)
    assert "i32 3, i32 2, i32 1, i32 0>" in copy.source("llvm", a, out, blocks=(2, 9), threads=32)


def test_a_view_of_a_view_is_guarded_by_the_arguments_own_extents():
    @cuda.jit
    def fill(a, steps):
        for _ in range(steps):
            a = a[::2, 1:]
        a[1, cuda.grid(1)] = 1

    for count in (11, 12):
        base = np.zeros((9, 20))
        with fails_if(count > 11):
            fill[1, count](base[:, :13], 2)
        assert np.flatnonzero(base).tolist() == list(range(82, 93))


def test_a_row_of_a_view_in_three_dimensions_is_guarded():
    @cuda.jit
    def fill(a, j):
        row = a[0][j]
        row[cuda.grid(1)] = 1

    base = np.zeros((3, 4, 8))
    fill[1, 8](base[:, :2], 1)
    with fails_if(True):
        fill[1, 8](base[:, :2], 2)
    assert np.flatnonzero(base).tolist() == list(range(8, 16))


def test_an_array_in_a_record_does_not_run_on_into_a_record_that_is_skipped():
    @cuda.jit
    def fill(a):
        a[0].values[cuda.grid(1)] = 1

    base = np.zeros(4, [("values", "f8", 3)])
    with pytest.raises(lw.DeviceError, match="a store out of the bounds"):
        fill[1, 5](base[::2])
    assert base["values"].sum(axis=1).tolist() == [3, 0, 0, 0]


def test_a_kernel_that_has_served_dense_arrays_still_guards_a_view():
    @cuda.jit("void(float64[:, :])")
    def fill(a):
        a[0, cuda.grid(1)] = 1

    base = np.zeros((2, 6))
    fill[1, 8](base)  # As on a GPU, this runs on into the next row.
    assert base.sum() == 8
    assert "find_gap" not in fill.source("llvm", base, blocks=1, threads=8)
    device = cuda.to_device(np.zeros((2, 6)))
    fill[1, 5](device[:, :3])
    with fails_if(True):
        cuda.synchronize()
    assert device.copy_to_host().sum() == 3
