import numpy as np

from checker.bugs import FULL, count, zeros
from lanewise import cuda, float32, int32


def accumulating_into_a_new_array(fixed):
    @cuda.jit
    def k(a):
        a[cuda.grid(1)] += 1  # !

    k[2, 32](cuda.to_device(zeros(64)) if fixed else cuda.device_array(64, np.int32))


def atomic_on_a_new_array(fixed):
    @cuda.jit
    def k(total):
        cuda.atomic.add(total, 0, 1)  # !

    total = cuda.device_array(1, np.int32)
    if fixed:
        total[:] = 0
    k[1, 32](total)


def element_that_the_producer_skipped(fixed):
    @cuda.jit
    def produce(a):
        a[cuda.grid(1)] = 1

    @cuda.jit
    def consume(a, out):
        out[cuda.grid(1)] = a[cuda.grid(1)]  # !

    a = cuda.device_array(33, np.uint8)
    produce[1, 33 if fixed else 32](a)
    cuda.synchronize()
    consume[1, 33](a, zeros(33))


def copy_into_every_other_column(fixed):
    @cuda.jit
    def k(a, out):
        out[cuda.grid(1)] = a[cuda.grid(1), 2 if fixed else 1]  # !

    a = cuda.device_array((4, 4), np.int32)
    a[:, ::2] = zeros(4, 2)
    k[1, 4](a, zeros(4))


def memory_that_an_earlier_array_left(fixed):
    @cuda.jit
    def k(a, out):
        out[0] = a[0]  # !

    a = cuda.to_device(count(100))
    if not fixed:
        del a
        a = cuda.device_array(100, np.int32)
    k[1, 1](a, zeros(1))


def tail_of_a_tile_in_the_last_block(fixed):
    @cuda.jit
    def k(a, out):
        s = cuda.shared.array(32, float32)
        t, i = cuda.threadIdx.x, cuda.grid(1)
        if i < a.size:
            s[t] = a[i]
        elif fixed:
            s[t] = 0
        cuda.syncthreads()
        out[i] = s[31 - t]  # !

    k[2, 32](count(50), zeros(64))


def local_array_in_the_second_call(fixed):
    @cuda.jit(device=True)
    def scratch(writes):
        values = cuda.local.array(2, int32)
        if writes:
            values[1] = 3
        return values[1]  # !

    @cuda.jit
    def k(out):
        for call in range(2):
            out[cuda.grid(1)] = scratch(fixed or call == 0)

    k[1, 4](zeros(4))


def variable_assigned_in_one_branch(fixed):
    @cuda.jit
    def k(out):
        i = cuda.grid(1)
        if i % 2 == 0:
            x = i
        if i % 4 == 0:
            x = 0.5
        if i % 2 == 0 or not fixed:
            out[i] = x  # !

    k[1, 32](zeros(32))


def variable_of_a_loop_that_never_runs(fixed):
    @cuda.jit
    def k(out, n):
        for j in range(n):
            last = j
        out[0] = last  # !

    k[1, 1](zeros(1), int(fixed))


def output_that_the_grid_does_not_cover(fixed):
    @cuda.jit
    def k(out):
        out[cuda.grid(1)] = 1

    out = cuda.device_array(64)
    k[1, 32](out)
    out[: 32 if fixed else 33].copy_to_host()  # !


def gap_that_a_copy_carries(fixed):
    @cuda.jit
    def produce(a):
        a[cuda.grid(1)] = 1

    @cuda.jit
    def consume(b, out):
        out[0] = b[4 if fixed else 6]  # !

    a, b = cuda.device_array(5, np.uint8), cuda.device_array(10, np.uint8)
    produce[1, 3](a)
    b[:] = 0
    b[::2].copy_to_device(a)
    consume[1, 1](b, zeros(1))


def broadcast_from_a_lane_that_has_no_value(fixed):
    @cuda.jit(device=True)
    def broadcast(value, lane):
        return cuda.shfl_sync(FULL, value, lane)

    @cuda.jit
    def k(a, out):
        if cuda.laneid == 0:
            value = a[0]
        doubled = broadcast(2 * value, 0 if fixed else 1)
        out[cuda.grid(1)] = doubled  # !

    k[1, 64](count(1), zeros(64))


def unassigned_variable_that_decides_a_store(fixed):
    @cuda.jit
    def k(a):
        t = cuda.threadIdx.x
        if t < 5:
            limit = a[t]
        is_large = limit > 2
        if is_large & (t < (5 if fixed else 6)):  # !
            a[t] = 0

    k[1, 8](count(8))
