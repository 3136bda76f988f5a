"""Threads that wait for each other where the compiler cannot see that they arrive together."""

import os
import signal
import threading
import time

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, int32

pytestmark = pytest.mark.cpu

FULL = 0xFFFFFFFF


def test_a_barrier_in_each_arm_of_a_branch_is_one_barrier():
    @cuda.jit
    def swap(out):
        s = cuda.shared.array(70, int32)
        t = cuda.threadIdx.x
        if t % 2:
            s[t] = 10 * t
            cuda.syncthreads()
            out[t] = s[69 - t]
        else:
            s[t] = -t
            out[t] = cuda.syncthreads_count(t < 10) + s[69 - t]

    out = np.zeros(70, np.int32)
    swap[1, 70](out)
    assert out.tolist() == [-(69 - t) if t % 2 else 5 + 10 * (69 - t) for t in range(70)]


def test_the_first_thread_can_wait_for_the_last():
    @cuda.jit
    def relay(turn, order):
        t = cuda.threadIdx.x
        while cuda.atomic.add(turn, 0, 0) != 99 - t:
            pass
        order[99 - t] = t
        cuda.atomic.add(turn, 0, 1)

    order = np.zeros(100, np.int32)
    relay[1, 100](np.zeros(1, np.int32), order)
    assert order.tolist() == list(range(99, -1, -1))


def test_a_shuffle_waits_for_lanes_that_are_still_after_a_lock():
    @cuda.jit
    def ticket(lock, counter, out):
        while cuda.atomic.cas(lock, 0, 0, 1) != 0:
            pass
        mine = counter[0]
        counter[0] = mine + 1
        cuda.threadfence()
        cuda.atomic.exch(lock, 0, 0)
        out[cuda.grid(1), 0] = mine
        out[cuda.grid(1), 1] = cuda.shfl_xor_sync(FULL, mine, 1)

    out = np.zeros((128, 2), np.int32)
    ticket[2, 64](np.zeros(1, np.int32), np.zeros(1, np.int32), out)
    assert sorted(out[:, 0]) == list(range(128))
    np.testing.assert_array_equal(out[:, 1], out[np.arange(128) ^ 1, 0])


def test_a_block_can_wait_for_the_one_before_it():
    @cuda.jit
    def chain(ready, sums):
        b = cuda.blockIdx.x
        if cuda.threadIdx.x == 0:
            while b > 0 and cuda.atomic.add(ready, b - 1, 0) == 0:
                pass
            sums[b] = b + (sums[b - 1] if b > 0 else 0)
            cuda.threadfence()
            cuda.atomic.exch(ready, b, 1)

    sums = np.zeros(200, np.int64)
    chain[200, 32](np.zeros(200, np.int32), sums)
    np.testing.assert_array_equal(sums, np.cumsum(np.arange(200)))


def test_a_grid_barrier_may_stand_in_a_loop_that_the_data_ends():
    @cuda.jit
    def spread(a, rounds):
        grid = cuda.cg.this_grid()
        i = cuda.grid(1)
        for _ in range(rounds[i]):
            left = a[i - 1]
            grid.sync()
            a[i] += left
            grid.sync()

    a = np.arange(120)
    expected = a.copy()
    for _ in range(4):
        expected += np.roll(expected, 1)
    spread[3, 40](a, np.full(120, 4))
    np.testing.assert_array_equal(a, expected)


@pytest.mark.parametrize("dtype", [np.int32, np.float32, np.float64])
def test_lanes_shuffle_and_synchronise_across_the_arms_of_a_branch(dtype):
    @cuda.jit
    def exchange(a, out):
        s = cuda.shared.array(64, a.dtype)
        t = cuda.threadIdx.x
        if t % 2:
            s[t] = cuda.shfl_xor_sync(FULL, a[0, t], 1)
            cuda.syncwarp()
            out[t] = s[t ^ 3]
        else:
            s[t] = cuda.shfl_xor_sync(FULL, a[1, t], 1)
            cuda.syncwarp()
            out[t] = s[t ^ 3]

    a, out = np.arange(-64, 64).astype(dtype).reshape(2, 64), np.zeros(64, dtype)
    exchange[1, 64](a, out)
    assert out.tolist() == [a[1 - t % 2, t ^ 2] for t in range(64)]


def test_a_recursion_that_waits_fails_clearly_when_it_is_too_deep():
    @cuda.jit(device=True)
    def descend(depth):
        if depth == 0:
            return 0
        below = descend(depth - 1)
        cuda.syncwarp()
        return below + depth

    @cuda.jit
    def kernel(out, depth):
        out[cuda.threadIdx.x] = descend(depth)

    out = np.zeros(32, np.int64)
    kernel[1, 32](out, 500)
    assert (out == 125250).all()
    with pytest.raises(lw.DeviceError, match="recursion"):
        kernel[1, 32](out, 5000)


@pytest.mark.parametrize("debug", [False, True])
def test_a_thread_that_fails_with_the_lock_does_not_hang_the_rest(debug):
    @cuda.jit(debug=debug)
    def kernel(lock):
        while cuda.atomic.cas(lock, 0, 0, 1) != 0:
            pass
        assert cuda.grid(1) != 3
        cuda.atomic.exch(lock, 0, 0)

    with pytest.raises(AssertionError):
        kernel[2, 32](np.zeros(1, np.int32))


def test_a_kernel_sees_a_flag_that_the_host_sets():
    @cuda.jit
    def serve(started, stop):
        cuda.atomic.add(started, 0, 1)
        while stop[0] == 0:
            pass

    started, stop, queue = cuda.mapped_array(1, np.int32), cuda.mapped_array(1, np.int32), lw.Queue()
    started[0] = stop[0] = 0
    done = queue.submit(serve[8, 64], started, stop)
    while started[0] < 512:
        time.sleep(0.001)
    stop[0] = 1
    done.wait()
    assert started[0] == 512


def test_a_counted_loop_may_poll_with_a_load_that_fetches_anew():
    @cuda.jit
    def kernel(flag, out):
        t = cuda.threadIdx.x
        if t == 63:
            flag[0] = 1
        for _ in range(1000):
            if cuda.ldcv(flag, 0):
                out[t] = 1
                break

    out = np.zeros(64)
    kernel[1, 64](np.zeros(1, np.int32), out)
    assert out.all()


def test_atomic_sums_reach_the_host_while_a_kernel_runs_and_survive_ctrl_c():
    @cuda.jit
    def count(hits, steps, n):
        for j in range(n):
            cuda.atomic.add(hits, 0, 1)
            steps[cuda.grid(1)] = j

    def interrupt_once_there_are_hits():
        while hits[0] == 0:
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    hits, steps = np.zeros(1, np.int64), np.zeros(64, np.int64)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts without it.
    threading.Thread(target=interrupt_once_there_are_hits, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        count[1, 64](hits, steps, 2**62)
    assert hits[0] >= steps.sum() > 0


def test_the_usual_warp_reductions_stay_in_lock_step(capfd, monkeypatch):
    @cuda.jit(device=True)
    def warp_sum(mask, value, width):
        while width > 1:
            width //= 2
            value += cuda.shfl_xor_sync(mask, value, width)
        return value

    @cuda.jit(cache=False)
    def row_sums(a, out, counter):
        partial, t = cuda.shared.array(32, a.dtype), cuda.threadIdx.x
        for row in range(cuda.blockIdx.x, a.shape[0], cuda.gridDim.x):
            total = a.dtype.type(0)
            for column in range(t, a.shape[1], cuda.blockDim.x):
                total += a[row, column]
            total = warp_sum(FULL, total, 32)
            if cuda.laneid == 0:
                partial[t // 32] = total
            cuda.syncthreads()
            if t < 32:
                total = warp_sum(0xF << (cuda.laneid & 28), partial[t % 4], 4)
                if t == 0:
                    out[cuda.atomic.add(counter, 0, 1)] = total
            cuda.syncthreads()

    monkeypatch.setenv("LANEWISE_PRINT_PASSES", "1")
    out = np.zeros(5, np.float32)
    row_sums[2, 128](np.ones((5, 300), np.float32), out, np.zeros(1, np.int32))
    monkeypatch.delenv("LANEWISE_PRINT_PASSES")
    assert (out == 300).all()
    passes = capfd.readouterr().err
    assert "after simplify" in passes
    assert "after make_resumable" not in passes
