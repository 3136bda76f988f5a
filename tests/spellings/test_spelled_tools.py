"""The tools, on kernels in SYCL's and Pyccel's words."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw
from lanewise import float32, pyccel, sycl
from lanewise.sycl import LocalAccessor, NdRange, Range, call_kernel

pytestmark = pytest.mark.cpu

EXAMPLES = Path(__file__).parents[2] / "examples/spellings"


@sycl.kernel
def shift(a):
    tile = sycl.local.array(64, float32)
    k = sycl.get_local_id(0)
    tile[k] = a[k]
    a[k] = tile[(k + 1) % 64]


@sycl.kernel
def reverse(item, a, tile):
    k = item.get_local_id(0)
    tile[k] = a[k]
    sycl.group_barrier(item.get_group())
    a[k] = tile[tile.size - 1 - k]


@sycl.kernel
def copy(item, source, target):
    i, j = item.get_id(0), item.get_id(1)
    target[i, j] = source[i, j]


def findings_of(launch):
    with lw.check() as report:
        launch()
    return report.findings


def test_a_dppy_kernel_stops_in_the_debugger_where_it_asks_for_its_id(python):
    program = EXAMPLES / "dppy_stencil.py"
    line = program.read_text().splitlines().index("    i = dppy.get_global_id(0)") + 1
    commands = [f"break dppy_stencil.py:{line}", "run", "next", "next", "lane 5", "print i", "print j", "info args"]
    arguments = [word for command in [*commands, "delete", "continue"] for word in ("-ex", command)]
    done = python("-m", "lanewise", "debug", "--batch", *arguments, program)
    assert re.search(rf"^{line}\s+i = dppy.get_global_id\(0\)$", done.stdout, re.MULTILINE), done.stdout + done.stderr
    assert "$1 = 0\n$2 = 5\n" in done.stdout
    assert re.findall(r"^(\w+) = ", done.stdout, re.MULTILINE) == ["a", "out"]
    assert ("sum: " in done.stdout, done.returncode) == (True, 0)


def test_the_checker_speaks_of_work_items_and_of_the_kernels_own_barrier():
    (race, *_) = (each for each in findings_of(lambda: shift[64, 64](np.zeros(64, np.float32))) if each.kind == "race")
    assert race.message == "two work-items use tile[1] with no barrier between them"
    assert "written by work-item (1)" in str(race)
    assert "help: add barrier() after line" in str(race)
    assert "cuda" not in str(race).rpartition("help")[2]


def test_the_checker_names_an_accessor_and_a_work_items_global_id():
    a = np.zeros(8)
    assert findings_of(lambda: call_kernel(reverse, NdRange((8,), (8,)), a, LocalAccessor(8, a.dtype))) == []
    stray = findings_of(lambda: call_kernel(reverse, NdRange((8,), (8,)), a, LocalAccessor(7, a.dtype)))[0]
    assert (stray.kind, stray.array, stray.index) == ("out-of-bounds", "tile", (7,))
    (stray,) = findings_of(lambda: call_kernel(copy, Range(3, 41), np.zeros((3, 41)), np.zeros((3, 40))))
    assert "in work-item (0, 40)" in str(stray)


def test_the_checker_sees_the_index_of_an_atomic_ref():
    def count(item, bins):
        cell = sycl.AtomicRef(bins, item.get_id(0))
        cell.fetch_add(1)

    (stray,) = findings_of(lambda: call_kernel(count, Range(5), np.zeros(4)))
    assert (stray.array, stray.index) == ("bins", (4,))


def test_the_inspector_finds_the_last_dimension_coalesced():
    source = np.zeros((64, 64), np.float32)
    with lw.inspect() as profile:
        call_kernel(copy, Range(64, 64), lw.cuda.to_device(source), lw.cuda.to_device(source.T))
    sectors = {access.array: access.sectors / access.ideal for access in profile.accesses}
    assert sectors == {"source": 1, "target": 8}


def test_the_copy_map_follows_elements_through_an_accessor():
    copies = lw.copy_map(reverse[8, 8], np.arange(8.0), LocalAccessor(8, np.float64), source="a")
    assert copies["tile"].tolist() == list(range(8))


def test_pytest_checks_a_suite_that_is_written_for_dppy(python):
    suite = """
        import numba_dppy as dppy, numpy as np

        @dppy.kernel
        def fill(a):
            a[dppy.get_global_id(0)] = 1

        def test_fits():
            with dppy.device_context("opencl:cpu"):
                fill[7, dppy.DEFAULT_LOCAL_SIZE](np.zeros(7))

        def test_strays():
            fill[8, dppy.DEFAULT_LOCAL_SIZE](np.zeros(7))
    """
    plugin = ("-p", "pytest_lanewise", "--lanewise-check")
    done = python("-m", "pytest", *plugin, files={"test_it.py": suite}, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert "1 failed, 1 passed" in done.stdout
    assert "a[7] is out of bounds" in done.stdout


def test_kernels_of_both_spellings_can_be_pickled():
    @sycl.kernel((sycl.ItemType(1), float32[:]))
    def ones(item, a):
        a[item.get_id(0)] = 1

    @pyccel.kernel
    def twice(a: "float32[:]"):
        a[pyccel.cuda.threadIdx(0)] *= 2

    a = np.zeros(5, np.float32)
    call_kernel(pickle.loads(pickle.dumps(ones)), Range(4), a)
    pickle.loads(pickle.dumps(twice))[1, 2](a)
    assert a.tolist() == [2, 2, 1, 1, 0]


def test_saved_kernels_are_launched_as_they_were(tmp_path):
    @sycl.kernel("void(int64[:])")
    def number(a):
        a[sycl.get_global_id(0)] = sycl.get_global_size(0)

    a, tile = np.arange(8.0), LocalAccessor(8, np.float64)
    call_kernel(reverse, NdRange((8,), (8,)), a, tile)
    call_kernel(reverse, NdRange((4,), (4,)), np.zeros(4), LocalAccessor(4, np.float64))
    call_kernel(copy, Range(1, 1), np.zeros((2, 2)), np.zeros((2, 2)))
    lw.save_kernels(tmp_path / "all.lwk", [number, reverse, copy])
    loaded = lw.load_kernels(tmp_path / "all.lwk")

    sizes, target = np.zeros(1031, np.int64), np.zeros((3, 37))
    loaded["number"][sizes.size, sycl.DEFAULT_LOCAL_SIZE](sizes)
    call_kernel(loaded["reverse"], NdRange((8,), (8,)), a, tile)
    call_kernel(loaded["copy"], Range(3, 36), np.ones((3, 37)), target)
    assert ((sizes == 1031).all(), a.tolist(), target.sum()) == (True, list(range(8)), 3 * 36)
    with pytest.raises(lw.LaunchError, match="was not saved for"):
        call_kernel(loaded["reverse"], NdRange((8,), (8,)), a, LocalAccessor(16, np.float64))
