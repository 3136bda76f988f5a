import numpy as np

from checker.bugs import count, zeros
from lanewise import cuda, float32, int32, uint64


def grid_larger_than_its_data(fixed):
    @cuda.jit
    def k(a):
        i = cuda.grid(1)
        if i < (a.size if fixed else a.size + 1):
            a[i] = i  # !

    k[4, 32](zeros(100))


def past_the_end_of_a_row(fixed):
    @cuda.jit
    def k(a, out):
        x, y = cuda.grid(2)
        if y < 3 and (x < 7 or not fixed):
            out[y, x] = a[y, x + 1]  # !

    k[1, (8, 4)](zeros(4, 8), zeros(4, 8))


def negative_index_that_wraps_twice(fixed):
    @cuda.jit
    def k(a, out):
        i = cuda.grid(1)
        out[i] = a[-i - (1 if fixed else 2)]  # !

    k[1, 16](count(16), zeros(16))


def unsigned_index_below_zero(fixed):
    @cuda.jit
    def k(a, out):
        i = uint64(cuda.grid(1))
        if i > 0 or not fixed:
            out[i] = a[i - uint64(1)]  # !

    k[1, 16](count(16), zeros(16))


def halo_of_a_shared_tile(fixed):
    width = 34 if fixed else 33

    @cuda.jit
    def k(a):
        tile = cuda.shared.array((2, width), int32)
        tile[0, cuda.threadIdx.x + 2] = a[cuda.threadIdx.x]  # !

    k[1, 32](count(32))


def too_little_dynamic_shared_memory(fixed):
    @cuda.jit
    def k():
        s = cuda.shared.array(0, float32)
        s[cuda.threadIdx.x] = 1  # !

    k[1, 64, 0, 256 if fixed else 64]()


def local_array(fixed):
    @cuda.jit
    def k(n):
        digits = cuda.local.array(4, int32)
        for j in range(n):
            digits[j] = j  # !

    k[1, 3](4 if fixed else 5)


def constant_table(fixed):
    table = count(8)

    @cuda.jit
    def k(out):
        i = cuda.grid(1)
        out[i] = cuda.const.array_like(table)[i % (8 if fixed else 9)]  # !

    k[1, 32](zeros(32))


def slice_that_stays_inside_its_array(fixed):
    @cuda.jit(device=True)
    def last(part):
        return part[len(part) - (1 if fixed else 0)]  # !

    @cuda.jit
    def k(a, out):
        i = cuda.grid(1)
        out[i] = last(a[2 * i : 2 * i + 2])

    k[1, 8](count(64), zeros(8))


def atomic_into_a_missing_bin(fixed):
    @cuda.jit
    def k(a, bins):
        cuda.atomic.add(bins, a[cuda.grid(1)], 1)  # !

    k[1, 33](count(33), cuda.to_device(zeros(64))[: 33 if fixed else 32])


def guard_that_comes_second(fixed):
    @cuda.jit
    def k(a, out):
        i = cuda.grid(1)
        if fixed:
            found = i < a.size and a[i] > 0
        else:
            found = a[i] > 0 and i < a.size  # !
        out[i] = found

    k[1, 32](count(20), zeros(32))


def field_of_a_record(fixed):
    @cuda.jit
    def k(points):
        point = points[cuda.grid(1)]
        point.x[2 if fixed else 3] = 1  # !

    k[1, 4](zeros(4, dtype=np.dtype([("x", np.float32, 3), ("mass", np.float32)])))
