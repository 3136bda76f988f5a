"""Threads that work together: shared memory, barriers, warps, atomics and the whole grid."""

import numpy as np

from conformance.harness import case, ints, reals
from lanewise import cuda, float32, int32, int64
from lanewise.cuda.random import (
    create_xoroshiro128p_states,
    xoroshiro128p_normal_float64,
    xoroshiro128p_uniform_float32,
)

FULL = 0xFFFFFFFF
TILE = 16


@case(rtol=1e-5)
def tiled_matrix_product_with_ragged_edges():
    @cuda.jit
    def k(a, b, c):
        sa = cuda.shared.array((TILE, TILE), float32)
        sb = cuda.shared.array(shape=(TILE, TILE), dtype=np.float32)
        x, y = cuda.grid(2)
        tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
        total = 0.0
        for start in range(0, a.shape[1], TILE):
            sa[ty, tx] = a[y, start + tx] if y < a.shape[0] and start + tx < a.shape[1] else 0
            sb[ty, tx] = b[start + ty, x] if x < b.shape[1] and start + ty < b.shape[0] else 0
            cuda.syncthreads()
            for j in range(TILE):
                total += sa[ty, j] * sb[j, tx]
            cuda.syncthreads()
        if y < c.shape[0] and x < c.shape[1]:
            c[y, x] = total

    c = np.zeros((21, 35), np.float32)
    k[(3, 2), (TILE, TILE)](reals((21, 50)), reals((50, 35), seed=2), c)
    return c


@case
def scan_through_a_device_function_with_barriers():
    @cuda.jit(device=True)
    def inclusive_scan(value):
        s = cuda.shared.array(128, int64)
        t = cuda.threadIdx.x
        s[t] = value
        offset = 1
        while offset < cuda.blockDim.x:
            cuda.syncthreads()
            left = s[t - offset] if t >= offset else 0
            cuda.syncthreads()
            s[t] += left
            offset *= 2
        return s[t]

    @cuda.jit
    def k(a):
        i = cuda.grid(1)
        a[i] = inclusive_scan(a[i])

    a = ints(300, 0, 9, np.int64)
    k[3, 100](a)
    return a


@case
def threads_that_returned_do_not_hold_up_a_barrier():
    @cuda.jit
    def reverse(a):
        s = cuda.shared.array(128, int32)
        t = cuda.threadIdx.x
        if t >= a.size:
            return
        s[t] = a[t]
        cuda.syncthreads()
        a[t] = s[a.size - 1 - t]

    a = ints(77, 0, 99)
    reverse[1, 128](a)
    return a


@case
def barrier_in_a_loop_that_the_data_ends():
    @cuda.jit
    def odd_even_sort(a, rounds):
        t = cuda.threadIdx.x
        row = a[cuda.blockIdx.x]
        while True:
            swapped = False
            for phase in range(2):
                j = 2 * t + phase
                if j + 1 < row.size and row[j] > row[j + 1]:
                    row[j], row[j + 1] = row[j + 1], row[j]
                    swapped = True
                cuda.syncthreads()
            if not cuda.syncthreads_or(int32(swapped)):
                break
            if t == 0:
                rounds[cuda.blockIdx.x] += 1

    a, rounds = ints((3, 90), 0, 999), np.zeros(3, np.int32)
    odd_even_sort[3, 45](a, rounds)
    return a, rounds


@case
def barriers_that_count():
    @cuda.jit
    def k(a, out):
        i = cuda.grid(1)
        out[i, 0] = cuda.syncthreads_count(int32(a[i] > 4))
        out[i, 1] = cuda.syncthreads_and(int32(a[i] >= cuda.blockIdx.x))

    out = np.zeros((140, 2), np.int32)
    k[2, 70](ints(140, 0, 9), out)
    return out


@case
def dynamic_shared_arrays_share_their_memory():
    @cuda.jit
    def k(out):
        reals_ = cuda.shared.array(0, float32)
        whole = cuda.shared.array(0, int32)
        t, n = cuda.threadIdx.x, cuda.blockDim.x
        upper = whole[n:]
        reals_[t] = t / 2
        upper[t] = t * t
        cuda.syncthreads()
        out[t, 0], out[t, 1], out[t, 2] = whole[n - 1 - t], upper[n - 1 - t], whole.size

    out = np.zeros((48, 3), np.int64)
    k[1, 48, 0, 48 * 8](out)
    return out


@case
def shuffles():
    @cuda.jit
    def k(a, out):
        i = cuda.grid(1)
        out[i, 0] = cuda.shfl_sync(FULL, a[i], (i * 7) % 32)
        out[i, 1] = cuda.shfl_up_sync(FULL, a[i], 3)
        out[i, 2] = cuda.shfl_down_sync(FULL, a[i], 5)
        out[i, 3] = cuda.shfl_xor_sync(FULL, a[i], 9)

    def run(a):
        out = np.zeros((64, 4), a.dtype)
        k[1, 64](a, out)
        return out

    return run(ints(64, 0, 999)), run(reals(64, dtype=np.float64))


@case
def a_warp_spans_rows_of_a_block():
    @cuda.jit
    def k(a, out):
        x, y = cuda.grid(2)
        v = a[y, x]
        for offset in (16, 8, 4, 2, 1):
            v += cuda.shfl_xor_sync(FULL, v, offset)
        out[y, x] = v

    out = np.zeros((8, 12), np.int64)
    k[1, (12, 8)](ints((8, 12), 0, 9, np.int64), out)
    return out


@case
def votes_and_matches():
    @cuda.jit
    def k(a, out):
        i = cuda.grid(1)
        voters = cuda.ballot_sync(FULL, a[i] > 1)
        out[i, 0] = voters
        out[i, 1] = cuda.any_sync(FULL, a[i] == 9) + 2 * cuda.all_sync(FULL, a[i] < 9) + 4 * cuda.eq_sync(FULL, i < 32)
        out[i, 2] = cuda.match_any_sync(FULL, a[i])
        out[i, 3] = cuda.popc(voters & cuda.lanemask_lt())
        if a[i] > 1:
            out[i, 4] = cuda.ballot_sync(voters, a[i] == 2)

    out = np.zeros((64, 5), np.uint32)
    k[1, 64](ints(64, 0, 4), out)
    return out


@case
def syncwarp_orders_shared_memory():
    @cuda.jit
    def k(a):
        s = cuda.shared.array(64, int32)
        t = cuda.threadIdx.x
        s[t] = a[t]
        cuda.syncwarp()
        a[t] = s[t ^ 31]

    a = ints(64, 0, 99)
    k[1, 64](a)
    return a


@case
def every_atomic():
    @cuda.jit
    def k(a, signed, unsigned, real):
        i = cuda.grid(1)
        v = a[i]
        cuda.atomic.add(signed, (0, v % 4), v)
        cuda.atomic.sub(signed, (1, v % 4), 1)
        cuda.atomic.max(signed, (2, v % 4), v)
        cuda.atomic.min(signed, (3, v % 4), -v)
        cuda.atomic.or_(unsigned, 0, 1 << (v % 20))
        cuda.atomic.and_(unsigned, 1, ~(1 << (v % 20)))
        cuda.atomic.xor(unsigned, 2, v)
        cuda.atomic.inc(unsigned, 3, 76)
        cuda.atomic.dec(unsigned, 4, 76)
        cuda.atomic.add(real, 0, v)
        cuda.atomic.max(real, 1, v / 2)
        cuda.atomic.nanmin(real, 2, v + 1.0)

    signed, unsigned, real = np.zeros((4, 4), np.int32), np.uint32([0, FULL, 0, 0, 0]), np.float32([0, 0, np.nan])
    k[8, 125](ints(1000, 0, 500), signed, unsigned, real)
    return signed, unsigned, real


@case
def atomics_return_the_old_value():
    @cuda.jit
    def compact(a, count, out):
        i = cuda.grid(1)
        if a[i] % 3 == 0:
            out[cuda.atomic.add(count, 0, 1)] = a[i]

    count, out = np.zeros(1, np.int32), np.zeros(512, np.int32)
    compact[4, 128](ints(512, 1, 999), count, out)
    return count, np.sort(out)


@case
def histogram_in_shared_memory():
    @cuda.jit
    def k(data, bins):
        local = cuda.shared.array(256, int32)
        t = cuda.threadIdx.x
        local[t] = 0
        cuda.syncthreads()
        for i in range(cuda.grid(1), data.size, cuda.gridsize(1)):
            cuda.atomic.add(local, data[i], 1)
        cuda.syncthreads()
        cuda.atomic.add(bins, t, local[t])

    bins = np.zeros(256, np.int64)
    k[5, 256](ints(9999, 0, 256, np.uint8), bins)
    return bins


@case
def hash_set_with_compare_and_swap():
    @cuda.jit
    def insert(keys, table):
        key = keys[cuda.grid(1)]
        slot = key * 31 % table.size
        while True:
            old = cuda.atomic.cas(table, slot, -1, key)
            if old == -1 or old == key:
                return
            slot = (slot + 1) % table.size

    table = np.full(257, -1, np.int64)
    insert[2, 128](ints(256, 0, 200, np.int64), table)
    return np.sort(table)


@case
def every_thread_takes_one_lock():
    @cuda.jit
    def k(lock, total):
        while cuda.atomic.compare_and_swap(lock, 0, 1) != 0:
            pass
        cuda.threadfence()
        total[0] += cuda.grid(1)
        cuda.threadfence()
        cuda.atomic.exch(lock, 0, 0)

    total = np.zeros(1, np.int64)
    k[3, 48](np.zeros(1, np.int32), total)
    return total


@case
def the_last_block_adds_up_the_others():
    @cuda.jit
    def k(a, partial, finished, total):
        b = cuda.blockIdx.x
        if cuda.threadIdx.x == 0:
            s = 0
            for v in a[b]:
                s += v
            partial[b] = s
            cuda.threadfence()
            if cuda.atomic.add(finished, 0, 1) == cuda.gridDim.x - 1:
                cuda.threadfence()
                for p in partial:
                    total[0] += p

    total = np.zeros(1, np.int64)
    k[20, 32](ints((20, 50), 0, 99), np.zeros(20, np.int64), np.zeros(1, np.int32), total)
    return total


@case
def the_whole_grid_synchronises():
    @cuda.jit
    def k(rows):
        grid = cuda.cg.this_grid()
        i, n = cuda.grid(1), rows.shape[1]
        for r in range(1, rows.shape[0]):
            rows[r, i] = rows[r - 1, n - 1 - i] + r * i
            grid.sync()

    rows = np.zeros((5, 256), np.int32)
    k[8, 32](rows)
    return rows


@case(rtol=1e-6)
def random_streams_match_numba():
    @cuda.jit
    def k(states, uniform, normal):
        i = cuda.grid(1)
        for j in range(3):
            uniform[i, j] = xoroshiro128p_uniform_float32(states, i)
        normal[i] = xoroshiro128p_normal_float64(states, i)

    uniform, normal = np.zeros((16, 3), np.float32), np.zeros(16)
    k[1, 16](create_xoroshiro128p_states(16, seed=42), uniform, normal)
    return uniform, normal
