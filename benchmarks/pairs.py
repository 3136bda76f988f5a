"""Kernels with a classic mistake, each beside its improved form. `inspecting.py` times and inspects them."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lanewise import cuda, float32


class Run(NamedTuple):
    launcher: Any
    arguments: tuple[Any, ...]


Pair = Callable[[int], tuple[Run, Run]]  # from the side of a square of elements
PAIRS: dict[str, Pair] = {}
BINS = 64


def pair(function: Pair) -> Pair:
    PAIRS[function.__name__.replace("_", " ")] = function
    return function


def numbers(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).random(shape, np.float32)


@cuda.jit
def double(a, out):
    i = cuda.grid(1)
    if i < a.size:
        out[i] = a[i] + a[i]


@pair
def swapped_axes(side):
    @cuda.jit
    def before(a, b, out):
        row, column = cuda.grid(2)
        out[row, column] = a[row, column] + b[row, column]

    @cuda.jit
    def after(a, b, out):
        column, row = cuda.grid(2)
        out[row, column] = a[row, column] + b[row, column]

    shape, arrays = ((side // 16, side // 16), (16, 16)), tuple(numbers(side, side) for _ in range(3))
    return Run(before[shape], arrays), Run(after[shape], arrays)


def product(is_swapped):
    @cuda.jit
    def multiply(a, b, out):
        x, y = cuda.grid(2)
        row, column = (x, y) if is_swapped else (y, x)
        total = float32(0)
        for k in range(a.shape[1]):
            total += a[row, k] * b[k, column]
        out[row, column] = total

    return multiply


def matrices(side):
    side //= 4
    return ((side // 16, side // 16), (16, 16)), (numbers(side, 128), numbers(128, side), numbers(side, side))


@pair
def swapped_product(side):
    shape, arrays = matrices(side)
    return Run(product(True)[shape], arrays), Run(product(False)[shape], arrays)


def tiled_transpose(width):
    @cuda.jit
    def transpose(a, out):
        tile = cuda.shared.array((32, width), float32)
        tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
        bx, by = cuda.blockIdx.x * 32, cuda.blockIdx.y * 32
        for j in range(0, 32, 8):
            tile[ty + j, tx] = a[by + ty + j, bx + tx]
        cuda.syncthreads()
        for j in range(0, 32, 8):
            out[bx + ty + j, by + tx] = tile[tx, ty + j]

    return transpose


@pair
def untiled_transpose(side):
    @cuda.jit
    def before(a, out):
        x, y = cuda.grid(2)
        out[x, y] = a[y, x]

    grid, arrays = (side // 32, side // 32), (numbers(side, side), numbers(side, side))
    return Run(before[grid, (32, 32)], arrays), Run(tiled_transpose(33)[grid, (32, 8)], arrays)


@pair
def bank_conflicts(side):
    shape, arrays = ((side // 32, side // 32), (32, 8)), (numbers(side, side), numbers(side, side))
    return Run(tiled_transpose(32)[shape], arrays), Run(tiled_transpose(33)[shape], arrays)


@pair
def atomic_sum(side):
    @cuda.jit
    def before(a, total):
        cuda.atomic.add(total, 0, a[cuda.grid(1)])

    @cuda.jit
    def after(a, total):
        value = a[cuda.grid(1)]
        for distance in (16, 8, 4, 2, 1):
            value += cuda.shfl_down_sync(0xFFFFFFFF, value, distance)
        if cuda.laneid == 0:
            cuda.atomic.add(total, 0, value)

    blocks, arrays = side * side // 1024, (numbers(side * side // 4), numbers(1))
    return Run(before[blocks, 256], arrays), Run(after[blocks, 256], arrays)


@pair
def global_histogram(side):
    @cuda.jit
    def before(a, counts):
        for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
            cuda.atomic.add(counts, int(a[i] * float32(BINS)), 1)

    @cuda.jit
    def after(a, counts):
        own, t = cuda.shared.array(BINS, np.int32), cuda.threadIdx.x
        if t < BINS:
            own[t] = 0
        cuda.syncthreads()
        for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
            cuda.atomic.add(own, int(a[i] * float32(BINS)), 1)
        cuda.syncthreads()
        if t < BINS:
            cuda.atomic.add(counts, t, own[t])

    blocks, arrays = side * side // 4096, (numbers(side * side), np.zeros(BINS, np.int32))
    return Run(before[blocks, 256], arrays), Run(after[blocks, 256], arrays)


@pair
def accidental_float64(side):
    @cuda.jit
    def before(a, out):
        x = a[cuda.grid(1)]
        out[cuda.grid(1)] = math.exp(-0.1 * x) * math.sin(0.3 * x) + math.log(1.1 + x)

    @cuda.jit
    def after(a, out):
        x = a[cuda.grid(1)]
        out[cuda.grid(1)] = math.exp(float32(-0.1) * x) * math.sin(float32(0.3) * x) + math.log(float32(1.1) + x)

    blocks, arrays = side * side // 256, (numbers(side * side), numbers(side * side))
    return Run(before[blocks, 256], arrays), Run(after[blocks, 256], arrays)


def with_blocks_of(threads, side):
    size = side * side // 4
    arrays = numbers(size), numbers(size)
    return Run(double[-(-size // threads), threads], arrays), Run(double[size // 256, 256], arrays)


@pair
def blocks_of_8(side):
    return with_blocks_of(8, side)


@pair
def blocks_of_32(side):
    return with_blocks_of(32, side)


@pair
def oversized_grid(side):
    arrays = numbers(side * 16), numbers(side * 16)
    return Run(double[side * 16, 256], arrays), Run(double[side // 16, 256], arrays)


@pair
def too_much_shared_memory(side):
    def reversing(length):
        @cuda.jit
        def reverse(a, out):
            tile, t = cuda.shared.array(length, float32), cuda.threadIdx.x
            tile[t] = a[cuda.grid(1)]
            cuda.syncthreads()
            out[cuda.grid(1)] = tile[127 - t]

        return reverse[side * side // 128, 128]

    arrays = numbers(side * side), numbers(side * side)
    return Run(reversing(12000), arrays), Run(reversing(128), arrays)


@pair
def array_of_records(side):
    @cuda.jit
    def lengths(points, out):
        i = cuda.grid(1)
        out[i] = math.sqrt(points[i, 0] * points[i, 0] + points[i, 1] * points[i, 1])

    size = side * side // 4
    launcher, points, out = lengths[size // 256, 256], numbers(size, 16), numbers(size)
    return Run(launcher, (points, out)), Run(launcher, (np.asfortranarray(points), out))


@pair
def a_row_for_each_thread(side):
    @cuda.jit
    def sum_rows(a, out):
        i, total = cuda.grid(1), float32(0)
        for j in range(a.shape[1]):
            total += a[i, j]
        out[i] = total

    rows = side * side // 32
    launcher, a, out = sum_rows[rows // 256, 256], numbers(rows, 32), numbers(rows)
    return Run(launcher, (a, out)), Run(launcher, (np.asfortranarray(a), out))


@pair
def a_piece_for_each_thread(side):
    @cuda.jit
    def before(a, out):
        for i in range(16 * cuda.grid(1), 16 * cuda.grid(1) + 16):
            out[i] = a[i] + a[i]

    @cuda.jit
    def after(a, out):
        for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
            out[i] = a[i] + a[i]

    blocks, arrays = side * side // 4096, (numbers(side * side), numbers(side * side))
    return Run(before[blocks, 256], arrays), Run(after[blocks, 256], arrays)


@pair
def alternating_branch(side):
    def branching(run):
        @cuda.jit
        def iterate(a):
            i = cuda.grid(1)
            x = a[i]
            if i // run % 2 == 0:
                for _ in range(8):
                    x = math.sin(x) + float32(0.1)
            else:
                for _ in range(8):
                    x = math.cos(x) * float32(0.9)
            a[i] = x

        return iterate[side * side // 1024, 256]

    arrays = (numbers(side * side // 4),)
    return Run(branching(1), arrays), Run(branching(32), arrays)


@pair
def interleaved_reduction(side):
    @cuda.jit
    def before(a, out):
        s, t = cuda.shared.array(256, float32), cuda.threadIdx.x
        s[t] = a[cuda.grid(1)]
        step = 1
        while step < 256:
            cuda.syncthreads()
            if t % (2 * step) == 0:
                s[t] += s[t + step]
            step *= 2
        if t == 0:
            out[cuda.blockIdx.x] = s[0]

    @cuda.jit
    def after(a, out):
        s, t = cuda.shared.array(256, float32), cuda.threadIdx.x
        s[t] = a[cuda.grid(1)]
        step = 128
        while step > 0:
            cuda.syncthreads()
            if t < step:
                s[t] += s[t + step]
            step //= 2
        if t == 0:
            out[cuda.blockIdx.x] = s[0]

    blocks = side * side // 1024
    arrays = numbers(blocks * 256), numbers(blocks)
    return Run(before[blocks, 256], arrays), Run(after[blocks, 256], arrays)
