import numpy as np

from checker.bugs import FULL, count, zeros
from lanewise import cuda, int32


def reversal_without_a_barrier(fixed):
    @cuda.jit
    def k(a):
        s = cuda.shared.array(64, int32)
        t = cuda.threadIdx.x
        s[t] = a[t]  # !
        if fixed:
            cuda.syncthreads()
        a[t] = s[63 - t]  # !

    k[1, 64](count(64))


def tile_overwritten_in_the_next_iteration(fixed):
    @cuda.jit
    def k(a, out):
        s = cuda.shared.array(32, int32)
        t = cuda.threadIdx.x
        for start in range(0, a.size, 32):
            s[t] = a[start + t]  # !
            cuda.syncthreads()
            out[t] += s[0]  # !
            if fixed:
                cuda.syncthreads()

    k[1, 32](count(64), zeros(32))


def last_reader_writes(fixed):
    @cuda.jit
    def k(a, out):
        t = cuda.threadIdx.x
        out[t] = a[0]  # !
        if fixed:
            cuda.syncthreads()
        if t == 95:
            a[0] = 1  # !

    k[1, 96](zeros(1), zeros(96))


def reduction_that_trusts_lockstep(fixed):
    @cuda.jit
    def k(a):
        s = cuda.shared.array(32, int32)
        t = cuda.threadIdx.x
        s[t] = a[t]
        cuda.syncwarp()
        for half in (16, 8, 4, 2, 1):
            if t < half:
                s[t] += s[t + half]  # !
            if fixed:
                cuda.syncwarp()

    k[1, 32](count(32))


def shuffle_as_a_barrier(fixed):
    @cuda.jit
    def k(a):
        t = cuda.threadIdx.x
        a[t] = t  # !
        v = cuda.shfl_xor_sync(FULL, t, 1)
        if fixed:
            cuda.syncwarp()
        a[32 + t] = a[v]  # !

    k[1, 32](zeros(64))


def syncwarp_between_warps(fixed):
    @cuda.jit
    def k(a, out):
        t = cuda.threadIdx.x
        a[t] = t  # !
        cuda.syncwarp()
        out[t] = a[t ^ (31 if fixed else 32)]  # !

    k[1, 64](zeros(64), zeros(64))


def syncwarp_of_half_a_warp(fixed):
    @cuda.jit
    def k(a, out):
        t = cuda.threadIdx.x
        a[t] = t  # !
        cuda.syncwarp(0xFFFF << (t & 16))
        out[t] = a[t ^ (15 if fixed else 16)]  # !

    k[1, 32](zeros(32), zeros(32))


def one_of_many_readers_is_left_out_of_a_syncwarp(fixed):
    @cuda.jit
    def k(a, out):
        t = cuda.threadIdx.x
        out[t] = a[0]  # !
        mask = FULL if fixed else FULL ^ 1 << 13
        if mask >> t & 1:
            cuda.syncwarp(mask)
        if t == 0:
            a[0] = 1  # !

    k[1, 32](zeros(1), zeros(32))


def sum_without_an_atomic(fixed):
    @cuda.jit
    def k(a, total):
        if fixed:
            cuda.atomic.add(total, 0, a[cuda.grid(1)])
        else:
            total[0] += a[cuda.grid(1)]  # !

    k[4, 1](count(4), zeros(1))


def block_barrier_between_blocks(fixed):
    @cuda.jit
    def k(a, out):
        i = cuda.grid(1)
        a[i] = i  # !
        if fixed:
            cuda.cg.this_grid().sync()
        else:
            cuda.syncthreads()
        out[i] = a[(i + 32) % a.size]  # !

    k[3, 32](zeros(96), zeros(96))


def arguments_that_overlap(fixed):
    @cuda.jit
    def k(source, target):
        i = cuda.grid(1)
        target[i] = source[i]  # !

    a = count(65)
    k[2, 32](a[:-1], a[:-1] if fixed else a[1:])


def views_of_two_types(fixed):
    @cuda.jit
    def k(words, bytes_):
        t = cuda.threadIdx.x
        if t == 0:
            words[0] = 7  # !
        else:
            bytes_[4 if fixed else 3] = 9  # !

    a = cuda.to_device(zeros(2))
    k[1, 2](a, a.view(np.uint8))


def counter_cleared_by_one_thread(fixed):
    @cuda.jit
    def k():
        hits = cuda.shared.array(1, int32)
        if cuda.threadIdx.x == 40:
            hits[0] = 0  # !
        if fixed:
            cuda.syncthreads()
        cuda.atomic.add(hits, 0, 1)  # !

    k[1, 64]()


def counter_read_while_others_count(fixed):
    @cuda.jit
    def k(counter, out):
        cuda.atomic.add(counter, 0, 1)  # !
        if fixed:
            cuda.syncthreads()
        out[cuda.threadIdx.x] = counter[0]  # !

    k[1, 32](zeros(1), zeros(32))


def total_read_by_the_thread_with_the_highest_index(fixed):
    @cuda.jit
    def k(counter, out):
        t = cuda.threadIdx.x
        out[cuda.atomic.add(counter, 0, 1)] = t  # !
        if fixed:
            cuda.syncthreads()
        if t == 63:
            out[64] = counter[0]  # !

    k[1, 64](zeros(1), zeros(65))


def flag_with_different_values(fixed):
    @cuda.jit
    def k(a, found):
        i = cuda.grid(1)
        if a[i] % 20 == 1:
            found[0] = 1 if fixed else i  # !

    k[2, 32](count(64), zeros(1))


def flag_cleared_by_the_first_block(fixed):
    @cuda.jit
    def k(found):
        if cuda.grid(1) == 0 and not fixed:
            found[0] = 0  # !
        cuda.syncthreads()
        found[0] = 1  # !

    k[2, 32](zeros(1))


def lock_without_fences(fixed):
    @cuda.jit
    def k(lock, total):
        while cuda.atomic.cas(lock, 0, 0, 1) != 0:
            pass
        total[0] += 1  # !
        if fixed:
            cuda.threadfence()
        cuda.atomic.exch(lock, 0, 0)

    k[2, 40](zeros(1), zeros(1))


def last_block_behind_a_block_fence(fixed):
    @cuda.jit
    def k(partial, finished, total):
        is_last = cuda.shared.array(1, int32)
        t = cuda.threadIdx.x
        partial[cuda.grid(1)] = t  # !
        if fixed:
            cuda.threadfence()
        else:
            cuda.threadfence_block()
        cuda.syncthreads()
        if t == 0:
            is_last[0] = cuda.atomic.add(finished, 0, 1) == cuda.gridDim.x - 1
        cuda.syncthreads()
        if is_last[0]:
            for j in range(t, partial.size, 8):
                total[t] += partial[(j + 1) % partial.size]  # !
            if t == 0:
                finished[0] = 0

    k[5, 8](zeros(40), zeros(1), zeros(8))


def data_written_after_its_fence(fixed):
    @cuda.jit
    def k(data, ready, out):
        if cuda.blockIdx.x == 1:
            cuda.threadfence()
            data[0] = 5  # !
            if fixed:
                cuda.threadfence()
            cuda.atomic.exch(ready, 0, 1)
        else:
            while cuda.atomic.add(ready, 0, 0) == 0:
                cuda.nanosleep(10)
            cuda.threadfence()
            out[0] = data[0]  # !

    k[2, 1](zeros(1), zeros(1), zeros(1))


def two_locks_for_one_total(fixed):
    @cuda.jit
    def k(locks, total):
        mine = 0 if fixed else cuda.blockIdx.x % 2
        while cuda.atomic.cas(locks, mine, 0, 1) != 0:
            pass
        cuda.threadfence()
        total[0] += 1  # !
        cuda.threadfence()
        cuda.atomic.exch(locks, mine, 0)

    k[4, 1](zeros(2), zeros(1))


def spinning_on_a_plain_flag(fixed):
    @cuda.jit
    def k(flag):
        if cuda.threadIdx.x == 33:
            if fixed:
                cuda.atomic.exch(flag, 0, 1)
            else:
                flag[0] = 1  # !
        elif cuda.threadIdx.x == 0:
            while (cuda.atomic.add(flag, 0, 0) if fixed else flag[0]) == 0:  # !
                pass

    k[1, 64](zeros(1))


def first_read_that_no_compare_and_swap_verifies(fixed):
    @cuda.jit
    def k(product):
        old = product[0]  # !
        if fixed:
            while True:
                assumed = old
                old = cuda.atomic.cas(product, 0, assumed, assumed * 3 % 1009)
                if old == assumed:
                    break
        else:
            cuda.atomic.cas(product, 0, old, old * 3 % 1009)  # !

    k[2, 40](count(1) + 1)
