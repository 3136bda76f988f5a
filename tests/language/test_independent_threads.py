"""Threads are independent, as on every NVIDIA GPU since Volta. Each kernel here gives the same on one."""

import numpy as np
import pytest

import lanewise as lw
from builds import build  # noqa: F401
from lanewise import cuda, int32, int64

pytestmark = pytest.mark.usefixtures("build")
beyond_opencl = pytest.mark.skipif(lw.Device().backend == "opencl", reason="OpenCL promises no such thing")

ALL = 0xFFFFFFFF
LANES = np.arange(32)


def test_a_shuffle_waits_for_lanes_in_other_iterations():
    @cuda.jit
    def swap_first_items(a, out):
        t = cuda.threadIdx.x
        for j in range(a.shape[1]):
            if a[t, j] != 0:
                out[t] = cuda.shfl_xor_sync(ALL, a[t, j], 1)
                break

    a, out = np.zeros((32, 4), np.int64), np.zeros(32, np.int64)
    a[LANES, LANES % 4] = LANES + 1
    swap_first_items[1, 32](a, out)
    assert np.array_equal(out, (LANES ^ 1) + 1)


def test_syncwarp_meets_one_that_follows_an_early_return():
    @cuda.jit
    def swap_halves(out):
        s, t = cuda.shared.array(32, int64), cuda.threadIdx.x
        if t < 16:
            s[t] = t + 2000
            cuda.syncwarp()
            out[t] = s[t + 16]
            return
        s[t] = t + 2000
        cuda.syncwarp()
        out[t] = s[t - 16]

    out = np.zeros(32, np.int64)
    swap_halves[1, 32](out)
    assert np.array_equal(out, (LANES ^ 16) + 2000)


def test_votes_and_matches_count_the_lanes_of_both_arms():
    @cuda.jit
    def kernel(out):
        t = cuda.threadIdx.x
        if t < 16:
            out[0, t] = cuda.ballot_sync(ALL, t % 2 == 0)
            out[1, t] = cuda.all_sync(ALL, True)
            out[2, t] = cuda.match_any_sync(ALL, t % 2)
            out[3, t] = cuda.match_all_sync(ALL, 7)[1]
        else:
            out[0, t] = cuda.ballot_sync(ALL, t % 4 == 0)
            out[1, t] = cuda.all_sync(ALL, t != 20)
            out[2, t] = cuda.match_any_sync(ALL, t % 2)
            out[3, t] = cuda.match_all_sync(ALL, 8)[1]

    out = np.zeros((4, 32), np.uint32)
    kernel[1, 32](out)
    assert out.tolist() == [[0x11115555] * 32, [0] * 32, [0x55555555, 0xAAAAAAAA] * 16, [0] * 32]


def test_a_lane_that_comes_with_another_mask_is_waited_for():
    @cuda.jit
    def pass_along(masks, sources, out):
        t = cuda.threadIdx.x
        value = 10 + t
        for step in range(2):
            value = cuda.shfl_sync(masks[step, t], value, sources[step, t])
        out[t] = value

    # Lane 1 first takes the value of lane 2, and only then meets lane 0.
    masks, sources = np.uint32([[3, 6, 6], [1, 3, 4]]), np.int32([[1, 2, 2], [0, 1, 2]])
    out = np.zeros(3, np.int64)
    pass_along[1, 3](masks, sources, out)
    assert out.tolist() == [12, 12, 12]


def test_a_lock_may_have_a_limit_on_retries():
    @cuda.jit
    def count(lock, total):
        for _ in range(100_000):
            if cuda.atomic.cas(lock, 0, 0, 1) == 0:
                break
        else:
            return
        cuda.threadfence()
        total[0] += 1
        cuda.threadfence()
        cuda.atomic.exch(lock, 0, 0)

    lock, total = np.zeros((2, 1), np.int32)
    count[3, 64](lock, total)
    assert total[0] == 192


def test_a_poll_needs_no_exit():
    @cuda.jit
    def kernel(flag, out):
        t = cuda.threadIdx.x
        if t < 32:
            for _ in range(1000):
                out[t] = max(out[t], cuda.atomic.add(flag, 0, 0))
        elif t == 63:
            cuda.atomic.exch(flag, 0, 5)

    out = np.zeros(32, np.int32)
    kernel[1, 64](np.zeros(1, np.int32), out)
    assert (out == 5).all()


def test_a_lock_may_be_held_around_a_grid_stride_loop():
    @cuda.jit
    def add_up(lock, total, a):
        while cuda.atomic.cas(lock, 0, 0, 1) != 0:
            pass
        cuda.threadfence()
        for j in range(cuda.grid(1), a.size, cuda.gridsize(1)):
            total[0] += a[j]
        cuda.threadfence()
        cuda.atomic.exch(lock, 0, 0)

    lock, total = np.zeros((2, 1), np.int32)
    add_up[1, 64](lock, total, np.ones(1000, np.int32))
    assert total[0] == 1000


def test_a_grid_stride_loop_may_start_far_from_zero():
    start = 10**15

    @cuda.jit
    def search(out):
        for n in range(start + cuda.grid(1), start + 1000, cuda.gridsize(1)):
            out[n - start] += 1

    out = np.zeros(1000)
    search[2, 64](out)
    assert (out == 1).all()


def test_a_warp_consumes_what_another_produced():
    @cuda.jit
    def kernel(flag, data, out):
        t = cuda.threadIdx.x
        if t >= 32:
            for row in range(data.shape[0]):
                data[row, t - 32] = cuda.shfl_xor_sync(ALL, row + t, 1)
                cuda.threadfence()
            cuda.atomic.add(flag, 0, 1)
        else:
            while cuda.atomic.add(flag, 0, 0) < 32:
                pass
            cuda.threadfence()
            out[t] = data[-1, t]

    out = np.zeros(32, np.int64)
    kernel[1, 64](np.zeros(1, np.int32), np.zeros((20, 32), np.int64), out)
    assert np.array_equal(out, (LANES ^ 1) + 51)


@beyond_opencl
@pytest.mark.parametrize("tries", [10**6, 2**62])
def test_a_block_may_wait_for_later_ones(tries):
    @cuda.jit
    def reverse(arrived, a, out):
        b = cuda.blockIdx.x
        if cuda.threadIdx.x == 0:
            a[b] = b
            cuda.threadfence()
            cuda.atomic.add(arrived, 0, 1)
            for _ in range(tries):
                if cuda.atomic.add(arrived, 0, 0) == cuda.gridDim.x:
                    out[b] = a[-1 - b]
                    break

    a, out = np.zeros((2, 100), np.int64)
    reverse[100, 40](np.zeros(1, np.int32), a, out)
    assert out.tolist() == list(range(99, -1, -1))


@beyond_opencl
def test_blocks_may_poll_each_other_between_grid_barriers():
    @cuda.jit
    def relay(turn, order):
        grid, b = cuda.cg.this_grid(), cuda.blockIdx.x
        for lap in range(2):
            place = 8 * lap + 7 - b
            if cuda.threadIdx.x == 0:
                while cuda.atomic.add(turn, 0, 0) != place:
                    pass
                order[place] = b
                cuda.atomic.add(turn, 0, 1)
            grid.sync()

    order = np.zeros(16, np.int32)
    relay[8, 33](np.zeros(1, np.int32), order)
    assert order.tolist() == list(range(7, -1, -1)) * 2


@beyond_opencl
def test_a_recursive_function_may_take_a_lock():
    @cuda.jit(device=True)
    def add_levels(lock, total, depth):
        if depth == 0:
            return 0.5
        below = add_levels(lock, total, depth - 1)
        while cuda.atomic.cas(lock, 0, 0, 1) != 0:
            pass
        total[0] += depth
        cuda.threadfence()
        cuda.atomic.exch(lock, 0, 0)
        return below + depth

    @cuda.jit
    def kernel(lock, total, out):
        t = cuda.threadIdx.x
        out[t] = add_levels(lock, total, t % 4) + add_levels(lock, total, 1)

    (lock, total), out = np.zeros((2, 1), np.int32), np.zeros(64)
    kernel[1, 64](lock, total, out)
    assert total[0] == 16 * (0 + 1 + 3 + 6) + 64
    assert out.tolist() == [2, 3, 5, 8] * 16


@beyond_opencl
def test_lanes_meet_from_different_depths_of_a_recursion():
    @cuda.jit(device=True)
    def descend(depth, value):
        if depth == 0:
            return cuda.shfl_xor_sync(ALL, value, 1)
        return descend(depth - 1, int32(value + 100))

    @cuda.jit
    def kernel(out):
        t = cuda.threadIdx.x
        out[t] = descend(t % 3, t)

    out = np.zeros(32, np.int32)
    kernel[1, 32](out)
    assert np.array_equal(out, (LANES + LANES % 3 * 100)[LANES ^ 1])


@beyond_opencl
def test_the_holder_of_a_lock_gets_its_turn_while_others_count_their_tries():
    @cuda.jit
    def add_in_turn(lock, terms, total):
        for _ in range(10**7):
            if cuda.atomic.cas(lock, 0, 0, 1) == 0:
                cuda.threadfence()
                for k in range(cuda.threadIdx.x, terms.size, 32):
                    total[k % 3] += terms[k]
                cuda.threadfence()
                cuda.atomic.exch(lock, 0, 0)
                break

    total = np.zeros(3, np.int64)
    add_in_turn[1, 32](np.zeros(1, np.int32), np.arange(99), total)
    np.testing.assert_array_equal(total, np.arange(99).reshape(-1, 3).sum(0))
