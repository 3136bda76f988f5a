"""Correct ways for threads to cooperate, which must be silent and give their results."""

import numpy as np
import pytest

import lanewise as lw
from checker.bugs import FULL, count, zeros
from lanewise import cuda, int32

pytestmark = pytest.mark.cpu


@pytest.fixture(autouse=True)
def nothing_is_found():
    with lw.check() as report:
        yield
    assert report.launches > 0
    assert not report.findings, report


def test_a_scan_looks_back_at_the_block_before_it():
    @cuda.jit
    def k(a, sums, ready):
        b = cuda.gridDim.x - 1 - cuda.blockIdx.x
        if cuda.threadIdx.x == 0:
            while b > 0 and cuda.atomic.add(ready, b - 1, 0) == 0:
                pass
            cuda.threadfence()
            sums[b] = a[b] + (sums[b - 1] if b > 0 else 0)
            cuda.threadfence()
            cuda.atomic.exch(ready, b, 1)

    sums = cuda.device_array(50, np.int32)
    k[50, 32](count(50), sums, zeros(50))
    assert np.array_equal(sums.copy_to_host(), np.cumsum(count(50)))


def test_a_hand_written_grid_barrier_orders_all_threads():
    @cuda.jit(device=True)
    def meet(arrived, goal):
        cuda.syncthreads()
        if cuda.threadIdx.x == 0:
            cuda.threadfence()
            cuda.atomic.add(arrived, 0, 1)
            while cuda.atomic.add(arrived, 0, 0) < goal:
                pass
        cuda.syncthreads()

    @cuda.jit
    def k(a, arrived):
        i = cuda.grid(1)
        for step in range(3):
            v = a[i - 40]
            meet(arrived, (2 * step + 1) * cuda.gridDim.x)
            a[i] = v
            meet(arrived, (2 * step + 2) * cuda.gridDim.x)

    a = count(256)
    k[4, 64](a, zeros(1))
    assert np.array_equal(a, np.roll(count(256), 120))


def test_one_thread_takes_a_lock_for_its_block():
    @cuda.jit
    def k(lock, totals):
        t = cuda.threadIdx.x
        if t == 0:
            while cuda.atomic.exch(lock, 0, 1) == 1:
                pass
            cuda.threadfence()
        cuda.syncthreads()
        totals[(t + cuda.blockIdx.x) % 64] += 1
        cuda.syncthreads()
        if t == 0:
            cuda.threadfence()
            cuda.atomic.exch(lock, 0, 0)

    totals = zeros(64)
    k[300, 64](zeros(1), totals)
    assert set(totals) == {300}


def test_a_lock_in_shared_memory_needs_only_block_fences():
    @cuda.jit
    def k(out):
        s = cuda.shared.array(2, int32)
        if cuda.threadIdx.x < 2:
            s[cuda.threadIdx.x] = 0
        cuda.syncthreads()
        is_done = False
        while not is_done:
            if cuda.atomic.cas(s, 0, 0, 1) == 0:
                cuda.threadfence_block()
                s[1] += 1
                cuda.threadfence_block()
                cuda.atomic.exch(s, 0, 0)
                is_done = True
        cuda.syncthreads()
        out[cuda.grid(1)] = s[1]

    out = zeros(140)
    k[2, 70](out)
    assert set(out) == {70}


def test_a_ticket_lock_serves_threads_in_turn():
    @cuda.jit
    def k(tickets, serving, log):
        mine = cuda.atomic.add(tickets, 0, 1)
        while cuda.atomic.add(serving, 0, 0) != mine:
            pass
        log[0] = log[0] * 3 % 1009 + mine
        cuda.threadfence()
        cuda.atomic.add(serving, 0, 1)

    log, expected = zeros(1), 0
    k[8, 128](zeros(1), zeros(1), log)
    for ticket in range(1024):
        expected = expected * 3 % 1009 + ticket
    assert log[0] == expected


def test_syncwarps_of_pairs_pass_order_along_a_chain():
    @cuda.jit
    def k(a):
        t = cuda.threadIdx.x
        for holder in range(31):
            if t == holder:
                a[0] += 1
            if holder <= t <= holder + 1:
                cuda.syncwarp(3 << holder)

    a = zeros(1)
    k[1, 32](a)
    assert a[0] == 31


def test_lanes_agree_on_their_mask_with_a_ballot_or_activemask():
    @cuda.jit
    def k(a, counter, out):
        i = cuda.grid(1)
        mask = cuda.ballot_sync(FULL, a[i] % 3 == 0)
        if a[i] % 3 == 0:
            leader = cuda.ffs(mask) - 1
            base = 0
            if cuda.laneid == leader:
                base = cuda.atomic.add(counter, 0, cuda.popc(mask))
            base = cuda.shfl_sync(cuda.activemask(), base, leader)
            out[base + cuda.popc(mask & cuda.lanemask_lt())] = a[i]

    out = zeros(33)
    k[2, 48](count(96) + 3, zeros(1), out)
    assert sorted(out[:32]) == list(range(3, 99, 3))


def test_a_warp_finishes_a_reduction_after_the_others_have_returned():
    @cuda.jit
    def k(a, out):
        s = cuda.shared.array(64, int32)
        t = cuda.threadIdx.x
        s[t] = a[t]
        cuda.syncthreads()
        half = 32
        while half > 0:
            if t >= half:
                return
            s[t] += s[t + half]
            cuda.syncwarp()
            half //= 2
        out[0] = s[0]

    out = zeros(1)
    k[1, 64](count(64), out)
    assert out[0] == count(64).sum()


def test_a_long_search_is_no_deadlock():
    @cuda.jit(device=True)
    def advance(cursor):
        cursor[0] += 1

    @cuda.jit
    def k(out):
        cursor = cuda.local.array(1, int32)
        cursor[0] = 0
        while cursor[0] < 10_000:
            advance(cursor)
        while out[cuda.grid(1)] < cursor[0]:
            out[cuda.grid(1)] += 1

    out = zeros(4)
    k[2, 2](out)
    assert set(out) == {10_000}


def test_arrays_are_swapped_between_steps():
    @cuda.jit
    def k(a, b):
        t = cuda.threadIdx.x
        left = 5
        while left > 0:
            b[t] = a[t - 1]
            cuda.syncthreads()
            a, b = b, a
            left -= 1

    a, b = count(40), zeros(40)
    k[1, 40](a, b)
    assert np.array_equal(b, np.roll(count(40), 5))


def test_chunks_flow_through_streams_of_their_own():
    @cuda.jit
    def double(a):
        a[cuda.grid(1)] *= 2

    host, device = cuda.pinned_array(256, np.int32), cuda.device_array(256, np.int32)
    host[:] = count(256)
    for start in range(0, 256, 64):
        stream, chunk = cuda.stream(), slice(start, start + 64)
        device[chunk].copy_to_device(host[chunk], stream)
        double[2, 32, stream](device[chunk])
        device[chunk].copy_to_host(host[chunk], stream)
    cuda.synchronize()
    double[8, 32, lw.Queue()](device)
    assert np.array_equal(host, 2 * count(256))


def test_the_librarys_own_kernels_are_clean():
    assert cuda.reduce(lambda a, b: a + b)(count(5000)) == count(5000).sum()
