"""However an index is computed, a kernel on the CPU stays inside the array that it names."""

import contextlib
import re

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, int32

pytestmark = pytest.mark.cpu

SIZE, THREADS, MARGIN = 100, 96, 4096

# One for each way in which the vectoriser addresses memory.
INDICES = {
    "uniform": lambda i, k, table: k,
    "contiguous": lambda i, k, table: i + k,
    "reversed": lambda i, k, table: k - i,
    "short stride": lambda i, k, table: 3 * i + k,
    "long stride": lambda i, k, table: 33 * i + k,
    "run-time stride": lambda i, k, table: i * k,
    "computed": lambda i, k, table: max(i, 5) + k,
    "loaded": lambda i, k, table: table[i] + k,
}
OFFSETS = [0, 7, 99, 100, -1, -100, -101, -150, 2**31 - 3, 2**32, -(2**32), 2**62, 2**64 // 15 + 1]
TABLE = np.random.default_rng(0).permutation(THREADS).astype(np.int32)


def wrapped(index, k):
    """The element that each thread names, or None where there is none."""
    indices = [(index(i, k, TABLE.tolist()) + 2**63) % 2**64 - 2**63 for i in range(THREADS)]
    return [at % SIZE if -SIZE <= at < SIZE else None for at in indices]


@pytest.fixture(autouse=True, params=["never", "always"])
def tailoring(request, monkeypatch):
    monkeypatch.setenv("LANEWISE_TAILOR", request.param)


@pytest.fixture(params=INDICES)
def index(request):
    return INDICES[request.param]


def fails_if(strays):
    return pytest.raises(lw.DeviceError, match="out of the bounds of `a`") if strays else contextlib.nullcontext()


def test_a_stray_load_gives_zero_and_is_reported(index):
    @cuda.jit
    def read(a, k, table, out):
        i = cuda.grid(1)
        out[i] = a[index(i, k, table)]

    memory = np.arange(1, SIZE + 2 * MARGIN + 1, dtype=np.int32)
    a, out = memory[MARGIN:-MARGIN], np.zeros(THREADS, np.int32)
    for k in OFFSETS:
        with fails_if(None in wrapped(index, k)):
            read[1, THREADS](a, k, TABLE, out)
        assert out.tolist() == [0 if at is None else a[at] for at in wrapped(index, k)], k


@pytest.mark.parametrize("atomic", [False, True])
def test_a_stray_store_is_dropped_and_reported(index, atomic):
    @cuda.jit
    def write(a, k, table):
        at = index(cuda.grid(1), k, table)
        if atomic:
            cuda.atomic.max(a, at, 1)
        else:
            a[at] = 1

    for k in OFFSETS:
        memory = np.zeros(SIZE + 2 * MARGIN, np.int32)
        elements = wrapped(index, k)
        if None in elements:
            with pytest.raises(lw.DeviceError, match="test_memory_safety.py"):
                write[1, THREADS](memory[MARGIN:-MARGIN], k, TABLE)
        else:
            write[1, THREADS](memory[MARGIN:-MARGIN], k, TABLE)
        assert set(np.flatnonzero(memory) - MARGIN) == set(elements) - {None}, k


@pytest.mark.parametrize("space", [cuda.shared, cuda.local], ids=["shared", "local"])
def test_a_stray_store_leaves_the_neighbouring_arrays_alone(space):
    @cuda.jit
    def overrun(out, k):
        before, middle, after = space.array(32, int32), space.array(32, int32), space.array(32, int32)
        t = cuda.threadIdx.x
        before[t] = after[t] = 7
        for step in range(-k, k):
            middle[t + step] = -1
        out[t] = before[t] + after[t]

    out = np.zeros(32, np.int32)
    with pytest.raises(lw.DeviceError, match="middle"):
        overrun[1, 32](out, 3000)
    assert out.tolist() == [14] * 32


def test_inactive_lanes_neither_stray_nor_divide_by_zero():
    @cuda.jit
    def guarded(a, divisors, out):
        i = cuda.grid(1)
        if divisors[i] != 0:
            out[i] = a[100 // divisors[i] - 1 + (divisors[i] == 0) * 2**40]

    divisors, out = np.arange(64) % 3, np.zeros(64, np.int64)
    guarded[1, 64](np.arange(100), divisors, out)
    assert out.tolist() == [[0, 99, 49][d] for d in divisors]


def test_endless_recursion_is_an_error_and_not_a_crash():
    with pytest.raises(lw.DeviceError, match="recurs"):
        call_depth[1, 8](np.zeros(8, np.int64), 10**9)
    out = np.zeros(8, np.int64)
    call_depth[1, 8](out, 500)
    assert out.tolist() == list(range(500, 508))


@cuda.jit("int64(int64)", device=True)
def depth(n):
    return 0 if n == 0 else 1 + depth(n - 1)


@cuda.jit
def call_depth(out, n):
    out[cuda.grid(1)] = depth(n + cuda.grid(1))


@pytest.mark.parametrize("width", ["1", "8"])
@pytest.mark.parametrize(("step", "scale"), [(1, 1), (7, 1), (-2, 3), (1, -1), (1, 2**62)])
def test_a_loop_that_walks_off_either_end_stays_inside(step, scale, width, monkeypatch):
    @cuda.jit
    def add_up(a, ends, out):
        i = cuda.grid(1)
        for k in range(ends[0], ends[1], step):
            out[i] += a[scale * k + i]

    monkeypatch.setenv("LANEWISE_GANG_WIDTH", width)
    a = np.arange(1, SIZE + 2 * MARGIN + 1)[MARGIN:-MARGIN]
    for start, stop in [(0, 5), (3, 3), (20, 0), (30, -40), (-3, 4), (0, 90), (0, 101), (-120, -90), (95, 300)]:
        out = np.zeros(11, np.int64)
        named = [[(scale * k + i + 2**63) % 2**64 - 2**63 for k in range(start, stop, step)] for i in range(11)]
        with fails_if(any(not -SIZE <= at < SIZE for row in named for at in row)):
            add_up[1, 11](a, np.int32([start, stop]), out)
        assert out.tolist() == [sum(a[at] for at in row if -SIZE <= at < SIZE) for row in named], (start, stop)


@pytest.mark.parametrize("length", [3 * THREADS - 1, 3 * THREADS - 2, 100])
def test_of_a_short_row_only_the_stray_elements_are_dropped(length):
    @cuda.jit
    def fill(a):
        i = cuda.grid(1)
        for k in range(3):
            a[3 * i + k] = 3 * i + k

    memory = np.full(4 * THREADS, -1, np.int32)
    with pytest.raises(lw.DeviceError, match="a store out of the bounds of `a`"):
        fill[1, THREADS](memory[:length])
    assert memory.tolist() == [*range(length)] + [-1] * (memory.size - length)


def test_a_stray_store_in_one_arm_of_a_branch_names_that_arm():
    @cuda.jit
    def mark(a):
        i = cuda.grid(1)
        if i < 10:
            a[i] = 1
        else:
            a[i] = 2

    with pytest.raises(lw.DeviceError, match=r"a\[i\] = 2"):
        mark[1, THREADS](np.zeros(50, np.uint8))


def test_a_load_that_no_thread_makes_is_no_error():
    @cuda.jit(device=True)
    def either(wanted, a, k):
        return a[k] if wanted else 0

    @cuda.jit
    def careful(a, k, rounds, out):
        i = cuda.grid(1)
        total = either(k < a.size, a, k) + (k < a.size and a[k] > 0) + (i + k >= a.size or a[i + k] > 0)
        for _ in range(rounds):
            total += a[k]
        for _ in range(i % 4 - 3):
            total += a[k]
        j = 0
        while j < rounds and a[k] > 0:
            j += 1
        for _ in range(i + 1):
            if k >= a.size:
                break
            total += a[k]
        if i < a.size:
            out[i] = total + j
        if i >= a.size:
            return
        cuda.syncthreads()
        out[i] += a[cuda.blockIdx.x * cuda.blockDim.x]

    out = np.zeros(40, np.int64)
    careful[4, 32](np.ones(40, np.int64), 40, 0, out)
    assert out.tolist() == [2] * 40


def test_a_search_that_runs_off_the_end_fails_and_does_not_hang():
    @cuda.jit
    def find(a, out):
        k = 0
        while a[k] == 0:
            k += 1
        out[0] = k

    with pytest.raises(lw.DeviceError, match=r"(?s)a load out of the bounds of `a`.*cut short"):
        find[1, 1](np.zeros(4), np.zeros(1))
    out = np.zeros(1)
    find[1, 1](np.arange(4.0), out)
    assert out[0] == 1


@pytest.mark.parametrize("width", ["1", "32"])
@pytest.mark.parametrize("arm", range(3))
def test_stores_that_end_the_arms_of_a_branch_are_made_as_one_and_stray_at_their_own_lines(arm, width, monkeypatch):
    monkeypatch.setenv("LANEWISE_GANG_WIDTH", width)

    @cuda.jit
    def classify(kinds, a):
        i = cuda.grid(1)
        if kinds[i] == 0:
            a[i] = 10
        elif kinds[i] == 1:
            a[i] = 11
        else:
            a[i] = 12

    kinds, memory = (TABLE % 3).astype(np.uint8), np.zeros(THREADS, np.uint8)
    kinds[-1] = arm
    with pytest.raises(lw.DeviceError, match=rf"(?s)out of the bounds of `a`.*a\[i\] = {10 + arm}"):
        classify[1, THREADS](kinds, memory[:-1])
    assert memory.tolist() == [*(kinds[:-1] + 10), 0]
    text = classify.source("llvm", kinds, memory[:-1], blocks=1, threads=THREADS)
    assert len(re.findall(r"store (?:i8|<32 x i8>) .*, align 1, !tbaa", text)) == 1


@pytest.mark.parametrize("width", ["1", "8", "32"])
@pytest.mark.parametrize("isa", ["sse2", "avx2", "avx512"])
def test_a_failed_guard_changes_none_of_the_values_in_registers(isa, width, monkeypatch):
    monkeypatch.setenv("LANEWISE_CPU_ISA", isa)
    monkeypatch.setenv("LANEWISE_GANG_WIDTH", width)

    @cuda.jit
    def mix(a, picks, out):
        i = cuda.grid(1)
        sums = cuda.local.array(20, np.float64)
        for k in range(20):
            sums[k] = i + k
        for step in range(picks.shape[0]):
            value = a[picks[step, i]]
            for k in range(20):
                sums[k] += value * k
        for k in range(20):
            out[k, i] = sums[k]

    a, picks, out = np.arange(50.0), np.stack([TABLE - 46, TABLE % 50, -TABLE % 50 - 50]), np.zeros((20, THREADS))
    mix[1, THREADS](a, picks, out)
    rows = np.arange(20)[:, None]
    np.testing.assert_array_equal(out, np.arange(THREADS) + rows + rows * a[picks].sum(0))
    assert "@cold_call" in mix.source("llvm", a, picks, out, blocks=1, threads=THREADS)
