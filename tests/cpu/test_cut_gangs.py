"""A gang that is cut where a quotient changes gives what a whole one gives."""

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, int32, uint32

pytestmark = pytest.mark.cpu

THREADS = np.arange(300)


@pytest.fixture(params=[("avx512", 32, "never"), ("avx2", 8, "never"), ("avx2", 16, "always"), ("sse2", 4, "never")])
def run(request, monkeypatch):
    isa, width, tailoring = request.param
    monkeypatch.setenv("LANEWISE_CPU_ISA", isa)
    monkeypatch.setenv("LANEWISE_SCHEDULE", f"cuts=on width={width}")
    monkeypatch.setenv("LANEWISE_TAILOR", tailoring)

    def run(function, *arguments, blocks=3, threads=100):
        kernel = cuda.jit(function)
        assert "cuts=on" in kernel.source("schedule", *arguments, blocks=blocks, threads=threads)
        kernel[blocks, threads](*arguments)
        return kernel

    return run


def test_quotients_and_remainders_are_right_for_any_divisor(run):
    def divide(start, n, out):
        i = cuda.grid(1)
        out[0, i], out[1, i], out[2, i] = (start + i) // n, (start + i) % n, (3 * i - 50) % n

    out = np.zeros((3, 300), np.int64)
    kernel = run(divide, 5, 53, out)
    for start, n in [(5, 53), (0, 64), (-170, 49), (5, 1), (5, 3), (7, 0), (-9, -60), (2**30, 2**30 + 100)]:
        kernel[3, 100](start, n, out)
        with np.errstate(divide="ignore"):
            np.testing.assert_array_equal(out, [*np.divmod(start + THREADS, n), (3 * THREADS - 50) % n])


def test_a_dividend_may_wrap_round_within_a_gang(run):
    def divide(start, n, out):
        i = cuda.grid(1)
        out[0, i], out[1, i] = int32(start + i) % n, uint32(i - 77) // uint32(n)
        out[2, i] = (2**63 - 30 + i) % n

    out = np.zeros((3, 300), np.int64)
    run(divide, np.int32(2**31 - 141), np.int32(1000), out)
    expected = [(2**31 - 141 + THREADS).astype(np.int32) % 1000, (THREADS - 77) % 2**32 // 1000]
    np.testing.assert_array_equal(out, [*expected, (2**63 - 30 + THREADS) % 1000])


def pool(maps, out):
    _, height, width = out.shape
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        c, pixel = i // (height * width), i % (height * width)
        y, x = pixel // width, pixel % width
        out[c, y, x] = maps[c, 2 * y, 2 * x] + maps[c, 2 * y, 2 * x + 1]


def test_a_flat_index_is_taken_apart_in_a_grid_stride_loop(run):
    maps, out = np.arange(4 * 10 * 74).reshape(4, 10, 74), np.zeros((4, 5, 37), np.int64)
    run(pool, maps, out)
    np.testing.assert_array_equal(out, maps[:, ::2, ::2] + maps[:, ::2, 1::2])


def test_threads_may_leave_before_and_within_a_part(run):
    def kernel(a, n, out):
        i = cuda.grid(1)
        total = a[i]
        if i % 7 != 0:
            total += a[(i + 1) % n]
            if total % 5 == 0:
                return
            total += (i + 1) // n + (i + 2) // n + ((i + 3) & 63)
        out[i] = total

    a, out = THREADS**2, np.full(300, -1)
    run(kernel, a, 41, out)
    total = a + a[(THREADS + 1) % 41]
    rest = (THREADS + 1) // 41 + (THREADS + 2) // 41 + (THREADS + 3) % 64
    np.testing.assert_array_equal(out, np.where(THREADS % 7 == 0, a, np.where(total % 5 == 0, -1, total + rest)))


def test_a_stray_access_is_reported_for_its_own_thread(run):
    def kernel(n, out):
        i = cuda.grid(1)
        out[i // n, n - 1 - i % n] = i

    with pytest.raises(lw.DeviceError, match=r"(?s)thread \(96, 0.*block \(2, 0|block \(2, 0.*thread \(96, 0"):
        run(kernel, 37, np.zeros((8, 37), np.int64))


@pytest.mark.parametrize("tailoring", ["always", "never"])
def test_the_model_cuts_gangs_to_save_gathers(monkeypatch, tailoring):
    monkeypatch.setenv("LANEWISE_TAILOR", tailoring)
    maps, out = np.zeros((40, 110, 222), np.float32), np.zeros((40, 55, 111), np.float32)
    assert "cuts=on" in cuda.jit(pool).source("schedule", maps, out, blocks=64, threads=256)


def test_a_block_still_comes_to_its_barriers_together(run):
    @cuda.jit(device=True)
    def meet(out, i, rounds):
        out[i] += i // 50
        if rounds > 5:
            return
        cuda.syncthreads()

    def kernel(rounds, out):
        i = cuda.grid(1)
        out[i] = i % 33
        done = 0
        while done < rounds:
            done += 1
            meet(out, i, rounds)

    out = np.zeros(300, np.int64)
    run(kernel, 2, out)
    np.testing.assert_array_equal(out, THREADS % 33 + THREADS // 50 * 2)
