"""Small kernels of the kinds that other kernel compilers and simulators have got wrong."""

import numpy as np

from conformance.harness import case, ints, reals
from lanewise import cuda, float32, float64, int32


@case
def one_thread_works_between_two_barriers():
    @cuda.jit
    def k(out):
        s = cuda.shared.array(1, int32)
        t = cuda.threadIdx.x
        cuda.syncthreads()
        if t < 1:
            s[0] = 21
        cuda.syncthreads()
        if t < 1:
            out[0] = 2 * s[0]

    out = np.zeros(1, np.int32)
    k[1, 16](out)
    return out


@case
def slices_of_dynamic_shared_memory_are_distinct():
    @cuda.jit
    def k(out):
        s = cuda.shared.array(0, int32)
        first, second = s[0:1], s[1:2]
        first[0] = 11
        second[0] = 22
        out[0], out[1] = s[0], s[1]

    out = np.zeros(2, np.int32)
    k[1, 1, 0, 8](out)
    return out


OFFSET = 1


@case
def a_global_is_read_when_the_kernel_compiles():
    global OFFSET

    @cuda.jit
    def k(out):
        out[0] = OFFSET

    out = np.zeros((2, 1), np.int64)
    OFFSET = 1
    k[1, 1](out[0])
    OFFSET = 50
    k[1, 1](out[1])
    return out


@case
def unsigned_values_stay_unsigned():
    @cuda.jit
    def k(a, b, out):
        out[0] = float32(a[0])
        out[1] = float64(b[0])
        out[2] = b[0] < a[1]
        out[3] = b[0] >> 4

    out = np.zeros(4)
    k[1, 1](np.uint8([250, 9]), np.uint16([50_000]), out)
    return out


@case
def names_are_resolved_by_value():
    def make(gpu):
        from math import sqrt as root

        def k(a, out, cuda):
            max: float = root(a[gpu.threadIdx.x])
            out[gpu.threadIdx.x] = max + cuda

        return gpu.jit(k)

    out = np.zeros(4, np.float32)
    make(cuda)[1, 4](np.float32([1, 4, 9, 16]), out, 100)
    return out


@case
def types_come_from_arguments():
    @cuda.jit
    def k(a, out):
        s = cuda.shared.array(shape=(4 * 2,), dtype=a.dtype)
        t = cuda.threadIdx.x
        s[t] = a[t] * a.dtype.type(0.1)
        cuda.syncthreads()
        out[t] = s[7 - t]

    def run(a):
        out = np.zeros(8)
        k[1, 8](a, out)
        return out

    return run(reals(8)), run(reals(8, dtype=np.float64))


@case
def parameters_are_rebound_and_variables_set_on_some_paths():
    @cuda.jit(device=True)
    def shifted(v, by=3):
        return v + by

    @cuda.jit("(i8[:], i4[:], b1)")
    def k(lengths, out, double):
        i = cuda.grid(1)
        lengths = lengths[i]
        if double:
            extra = lengths
        out[i] = shifted(lengths) + shifted(1, 10)
        if double:
            out[i] += extra

    out = np.zeros((2, 6), np.int32)
    k[1, 6](ints(6, 0, 9, np.int64), out[0], True)
    k[1, 6](ints(6, 0, 9, np.int64), out[1], False)
    return out


@case
def a_device_function_may_return_none():
    @cuda.jit(device=True)
    def bucket(x):
        if x < 0 or x >= 1:
            return None
        return np.int32(x * 4)

    @cuda.jit
    def k(x, counts):
        b = bucket(x[cuda.grid(1)])
        if b is not None:
            cuda.atomic.add(counts, b, 1)

    counts = np.zeros(4, np.int32)
    k[1, 200](reals(200, -0.5, 1.5), counts)
    return counts
