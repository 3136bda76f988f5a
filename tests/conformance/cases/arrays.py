"""Indexing, views and layouts, inside kernels and on the host."""

import numpy as np

from conformance.harness import case, ints, reals
from lanewise import cuda, float32, int32


@cuda.jit
def add_coordinates(a):
    y, x = cuda.grid(2)
    if y < a.shape[0] and x < a.shape[1]:
        a[y, x] += 100 * y + x


@case
def negative_indices_wrap():
    @cuda.jit
    def k(a, out):
        i = cuda.grid(1)
        out[i, 0], out[i, 1], out[i, 2] = a[i - 1], a[-1], a[-i]

    out = np.zeros((40, 3), np.int32)
    k[1, 40](ints(40, 0, 99), out)
    return out


@case
def fortran_order_and_sliced_device_arrays():
    fortran = np.asfortranarray(ints((5, 7), 0, 9))
    add_coordinates[(1, 1), (8, 8)](fortran)
    whole = cuda.to_device(ints((8, 12), 0, 9))
    add_coordinates[(1, 1), (8, 8)](whole[1:7:2, 2:11:3])
    return fortran, whole.copy_to_host()


@case
def views_inside_a_kernel():
    @cuda.jit(device=True)
    def total(v):
        s = 0
        for x in v:
            s += x
        return s

    @cuda.jit
    def k(a, out):
        i = cuda.grid(1)
        out[i, 0], out[i, 1] = total(a[i]), total(a[:, i])
        out[i, 2], out[i, 3] = total(a[i, i:]), total(a[i, ::-2])
        out[i, 4], out[i, 5] = a[i][i], len(a[1:-1, 2:99][0])
        out[i, 6] = a.ndim * 1000 + a.size + a.strides[0]

    out = np.zeros((6, 7), np.int64)
    k[1, 6](ints((6, 6), 0, 99), out)
    return out


@case
def filling_a_slice_and_tuple_indices():
    @cuda.jit
    def k(a):
        position = cuda.grid(2)
        a[position][:] = 7
        a[position][1:3] = position[0] - position[1]

    a = np.zeros((4, 3, 5), np.int16)
    k[(2, 1), (2, 3)](a)
    return a


@case
def a_variable_may_hold_either_of_two_arrays():
    @cuda.jit
    def k(a, b):
        i = cuda.grid(1)
        source, target = a, b
        for _ in range(i % 4):
            target[i] = source[i] * 2 + 1
            source, target = target, source

    a, b = ints(48, 0, 9), np.zeros(48, np.int32)
    k[1, 48](a, b)
    return a, b


@case
def the_same_array_twice():
    @cuda.jit
    def k(a, b):
        i = cuda.grid(1)
        before = a[i]
        b[i] = before + 1
        b[i] = a[i] * 10 + before

    a = cuda.to_device(ints(64, 0, 9))
    k[1, 64](a, a)
    return a.copy_to_host()


@case
def local_arrays_are_private():
    @cuda.jit
    def insertion_sort(a):
        i = cuda.grid(1)
        v = cuda.local.array(9, int32)
        for n in range(9):
            j = n
            while j > 0 and v[j - 1] > a[i, n]:
                v[j] = v[j - 1]
                j -= 1
            v[j] = a[i, n]
        for n in range(9):
            a[i, n] = v[n]

    a = ints((70, 9), 0, 99)
    insertion_sort[2, 35](a)
    return a


@case
def constant_memory():
    taps = np.float32([1, 2, 4])

    @cuda.jit
    def k(a, out):
        c = cuda.const.array_like(taps)
        i = cuda.grid(1)
        out[i] = c[i % 3] * a[i]

    out = np.zeros(20, np.float32)
    k[1, 20](reals(20), out)
    return out


@case
def records():
    particle = np.dtype([("position", np.float32, 3), ("mass", np.float64), ("alive", np.uint8)], align=True)

    @cuda.jit
    def k(p):
        i = cuda.grid(1)
        q = p[i]
        q.position[i % 3] = i
        q["mass"] = q.mass * 2 + q.position[0]
        p[i].alive = i % 2

    p = np.zeros(10, particle)
    p["mass"] = np.arange(10)
    k[1, 10](p)
    return p["position"].copy(), p["mass"].copy(), p["alive"].copy()


@case
def empty_and_zero_dimensional_arrays():
    @cuda.jit
    def k(empty, scalar):
        scalar[()] = empty.size + len(empty) + 5

    scalar = np.array(0, np.int32)
    k[1, 1](np.zeros((3, 0), np.float32), scalar)
    return scalar


@case
def device_array_methods():
    d = cuda.to_device(ints((4, 6), 0, 99))
    like = cuda.device_array_like(d)
    like.copy_to_device(d)
    like[1] = 5
    like[2, 3] = -1
    into = np.zeros((4, 6), np.int32)
    like.copy_to_host(into)
    facts = [d.size, d.ndim, d.nbytes, len(d), *d.strides, d.is_c_contiguous(), d[3, 2]]
    return into, d.reshape(2, 12).copy_to_host(), d.ravel()[5:9].copy_to_host(), np.int64(facts)


@case
def streams_events_and_pinned_memory():
    @cuda.jit
    def scale(a, factor):
        a[cuda.grid(1)] *= factor

    first, second, done = cuda.stream(), cuda.stream(), cuda.event()
    host = cuda.pinned_array(256, np.float32)
    host[:] = reals(256)
    d = cuda.to_device(host, stream=first)
    scale[2, 128, first](d, float32(2))
    done.record(first)
    done.wait(second)
    scale[2, 128, second](d, float32(4))
    with second.auto_synchronize():
        d.copy_to_host(host, stream=second)
    return np.array(host)


@case
def reduce_decorator():
    add = cuda.reduce(lambda a, b: a + b)
    largest = cuda.reduce(lambda a, b: max(a, b))
    a = ints(10_000, -99, 99, np.int64)
    return np.int64([add(a), add(cuda.to_device(a), init=5), largest(a)])
