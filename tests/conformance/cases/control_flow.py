"""Threads that take different paths: each must end up as if it had run alone."""

import enum
import math
from collections import namedtuple

import numpy as np

from conformance.harness import case, ints, reals
from lanewise import cuda, float32, int32


@case
def nested_branches_and_conditional_expressions():
    @cuda.jit
    def k(a, out):
        i = cuda.grid(1)
        if i >= a.size:
            return
        v = a[i]
        if v % 3 == 0:
            out[i] = 1 if v > 50 else -1
        elif 10 < v <= 60 and not v % 5 == 0:
            if v & 1:
                return
            out[i] = v
        else:
            out[i] = v * 2 if v < 20 or v > 90 else 7

    out = np.full(150, -99, np.int32)
    k[3, 64](ints(150, 0, 100), out)
    return out


@case
def loops_of_different_lengths():
    @cuda.jit
    def collatz(out):
        i = cuda.grid(1)
        n, steps = i + 1, 0
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            steps += 1
        out[i] = steps

    out = np.zeros(100, np.int64)
    collatz[2, 50](out)
    return out


@case
def break_continue_and_else():
    @cuda.jit
    def k(out):
        i = cuda.grid(1)
        total = 0
        for a in range(2, 12):
            if (i + a) % 4 == 0:
                continue
            for b in range(a):
                if b * a > i:
                    break
                total += b
            else:
                total += 1000
                if a > 6:
                    break
        out[i, 0], out[i, 1] = total, a

    out = np.zeros((96, 2), np.int64)
    k[1, 96](out)
    return out


@case
def ranges_count_down_and_ignore_assignment():
    @cuda.jit
    def k(out):
        i = cuda.grid(1)
        step = i % 7 - 3
        if step == 0:
            step = 5
        j = -1
        for j in range(i % 5, 3 * step, step):
            out[i, 0] += j
            j += 100
        out[i, 1] = j
        limit = 4
        for _ in range(limit):
            limit += 1
        out[i, 2] = limit

    out = np.zeros((40, 3), np.int64)
    k[1, 40](out)
    return out


@case
def short_circuit_guards_memory_and_side_effects():
    @cuda.jit(device=True)
    def visit(count, i):
        count[i] += 1
        return i % 2 == 0

    @cuda.jit
    def k(a, index, count, out):
        i = cuda.grid(1)
        if index[i] < a.size and a[index[i]] > 3 or visit(count, i):
            out[i] = (i % 3 and i) or -1

    index = ints(64, 0, 16, np.int64)
    index[::5] = 2**40
    count, out = np.zeros(64, np.int32), np.zeros(64, np.int64)
    k[2, 32](ints(16, 0, 8), index, count, out)
    return count, out


@case
def device_functions_return_from_loops():
    @cuda.jit(device=True)
    def search(a, value):
        low, high = 0, len(a) - 1
        while low <= high:
            middle = (low + high) >> 1
            if a[middle] == value:
                return middle, True
            if a[middle] < value:
                low = middle + 1
            else:
                high = middle - 1
        return low, False

    @cuda.jit
    def k(a, out):
        i = cuda.grid(1)
        where, found = search(a, i)
        out[i] = where if found else -where

    out = np.zeros(128, np.int64)
    k[1, 128](np.cumsum(ints(40, 1, 6)), out)
    return out


@case
def device_functions_are_generic_and_nest():
    @cuda.jit(device=True, inline=True)
    def twice(x):
        return x + x

    @cuda.jit
    def four_times(x):
        return twice(twice(x))

    @cuda.jit("float32(float32, int32)", device=True)
    def scaled(x, n):
        return x * n

    @cuda.jit
    def k(x, out):
        i = cuda.grid(1)
        out[i, 0], out[i, 1], out[i, 2] = four_times(i), four_times(x[i]), scaled(0.1, i)

    out = np.zeros((8, 3))
    k[1, 8](reals(8), out)
    return out


@case
def recursion_with_a_declared_type():
    @cuda.jit
    def k(out):
        i = cuda.grid(1)
        out[i] = fibonacci(i % 12)

    out = np.zeros(40, np.int64)
    k[1, 40](out)
    return out


@cuda.jit("int64(int64)", device=True)
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@case
def closures_and_globals_are_constants():
    def make(operation, scale, weights):
        @cuda.jit
        def k(a, out):
            i = cuda.grid(1)
            out[i] = operation(a[i], scale) + weights[i % len(weights)] + TABLE[i % 2, i % 3] + math.floor(math.pi)

        return k

    add = cuda.jit(device=True)(lambda a, b: a + b)
    out = np.zeros((2, 12), np.int64)
    make(add, 10, (1, 2, 3))[1, 12](ints(12, 0, 9), out[0])
    make(cuda.jit(device=True)(lambda a, b: a * b), 3, (5, 7))[1, 12](ints(12, 0, 9), out[1])
    return out


TABLE = np.int64([[100, 200, 300], [400, 500, 600]])


@case
def tuples_swap_unpack_and_iterate():
    @cuda.jit
    def k(a, offsets, out):
        i = cuda.grid(1)
        rows, columns = a.shape
        x, y = i, rows
        x, y = y, x + y
        (p, q), r = (x, y), columns
        total = 0
        for d in offsets:
            total += d * i
        for n, (u, v) in enumerate(zip(a[0], a[1])):
            total += n * u - v
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = p * r, q, total, i in (2, 3, 5)

    out = np.zeros((8, 4), np.int64)
    k[1, 8](ints((2, 5), 0, 9), (-1, 0, 4), out)
    return out


class Shape(enum.IntEnum):
    SQUARE = 1
    CUBE = 2


@case
def enums_named_tuples_and_inner_functions():
    Box = namedtuple("Box", "low high")

    @cuda.jit
    def k(box, shapes, out):
        def clamp(v):
            return min(max(v, box.low), box.high)

        i = cuda.grid(1)
        out[i] = clamp(i) ** 2 if shapes[i] == Shape.SQUARE else clamp(i) ** 3

    out = np.zeros(10, np.int64)
    k[1, 10](Box(2, 7), ints(10, 1, 3), out)
    return out


@case
def explicit_signatures_cast_scalars():
    @cuda.jit("void(float32[:], int32, float32)")
    def from_text(out, n, x):
        out[0] = n * x

    @cuda.jit((float32[::1], int32, float32))
    def from_types(out, n, x):
        out[1] = n / x

    out = np.zeros(2, np.float32)
    from_text[1, 1](out, 3, 0.1)
    from_types[1, 1](out, 3, 0.1)
    return out


@case
def thread_coordinates_in_three_dimensions():
    @cuda.jit
    def k(out):
        x, y, z = cuda.grid(3)
        sx, sy, sz = cuda.gridsize(3)
        t, b = cuda.threadIdx, cuda.blockIdx
        out[z, y, x, 0] = t.x + 10 * t.y + 100 * t.z
        out[z, y, x, 1] = b.x + 10 * b.y + 100 * b.z
        out[z, y, x, 2] = cuda.laneid + 100 * cuda.warpsize
        out[z, y, x, 3] = sx * sy * sz + cuda.blockDim.y * cuda.gridDim.z

    out = np.zeros((6, 6, 10, 4), np.int32)
    k[(2, 2, 2), (5, 3, 3)](out)
    return out


@case
def grid_stride_loop_and_forall():
    @cuda.jit
    def k(a):
        for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
            a[i] += i

    a = np.ones(1000, np.int64)
    k[3, 33](a)
    k.forall(a.size)(a)
    return a


@case
def failed_assertion_raises_under_debug():
    @cuda.jit(debug=True, opt=False)
    def k(a):
        i = cuda.grid(1)
        assert a[i] >= 0, "negative input"
        if a[i] > 100:
            raise ValueError("too large")

    def outcome(values):
        try:
            k[1, 2](np.int32(values))
        except (AssertionError, ValueError) as error:
            return type(error).__name__
        return "none"

    return np.array([outcome([1, 2]), outcome([1, -2]), outcome([101, 2])])
