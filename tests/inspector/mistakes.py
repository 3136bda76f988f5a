"""Classic mistakes. Each function launches a kernel with one, as `launch` says unless that is None, and returns what it
made. The tests apply the inspector's edits to this file's text, and run it again."""

import math

import numpy as np

from lanewise import cuda, float32

TILE = 16
DECAY = 0.1


def numbers(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


def run(kernel, launch, *arguments):
    kernel[launch](*arguments)
    return arguments[-1]


def swapped_grid(launch=((4, 4), (16, 16))):
    @cuda.jit
    def add(a, b, out):
        row, column = cuda.grid(2)  # swap-axes
        out[row, column] = a[row, column] + b[row, column]

    return run(add, launch, numbers(64, 64), numbers(64, 64), np.zeros((64, 64), np.float32))


def swapped_by_hand_on_an_oblong(launch=((3, 4), (16, 32))):
    @cuda.jit
    def scale(a):
        i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x  # swap-axes
        j = cuda.blockIdx.y * cuda.blockDim.y + cuda.threadIdx.y
        if i < a.shape[0] and j < a.shape[1]:
            a[i, j] *= float32(3)

    return run(scale, launch, numbers(45, 120))


def swapped_product(launch=((2, 2), (16, 16))):
    @cuda.jit
    def multiply(a, b, out):
        place = cuda.grid(2)  # swap-axes
        total = float32(0)
        for k in range(a.shape[1]):
            total += a[place[0], k] * b[k, place[1]]
        out[place] = total

    return run(multiply, launch, numbers(32, 16), numbers(16, 32), np.zeros((32, 32), np.float32))


def swapped_in_three_dimensions(launch=((1, 2, 2), (8, 2, 32))):
    @cuda.jit
    def negate(a):
        i, j, k = cuda.grid(3)  # swap-axes
        a[i, j, k] = -a[i, j, k]

    return run(negate, launch, numbers(8, 4, 64))


def square_tile(launch=((2, 2), (32, 8))):
    @cuda.jit
    def transpose(a, out):
        tile = cuda.shared.array((32, 32), float32)  # pad-shared
        tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
        bx, by = cuda.blockIdx.x * 32, cuda.blockIdx.y * 32
        for j in range(0, 32, 8):
            tile[ty + j, tx] = a[by + ty + j, bx + tx]
        cuda.syncthreads()
        for j in range(0, 32, 8):
            out[bx + ty + j, by + tx] = tile[tx, ty + j]

    return run(transpose, launch, numbers(64, 64), np.zeros((64, 64), np.float32))


def small_tile(launch=(1, (16, 16))):
    @cuda.jit
    def transpose(a, out):
        tile = cuda.shared.array(shape=(TILE, TILE), dtype=float32)  # pad-shared
        x, y = cuda.grid(2)
        tile[y, x] = a[y, x]
        cuda.syncthreads()
        out[y, x] = tile[x, y]

    return run(transpose, launch, numbers(16, 16), np.zeros((16, 16), np.float32))


def flat_tile(launch=(1, (32, 32))):
    @cuda.jit
    def transpose(a, out):
        größe = cuda.shared.array(32 * 32, float32)  # pad-shared
        x, y = cuda.grid(2)
        größe[y << 5 | x] = a[y, x]
        cuda.syncthreads()
        out[y, x] = größe[x * 32 + y]

    return run(transpose, launch, numbers(32, 32), np.zeros((32, 32), np.float32))


def tile_with_no_room_to_grow(launch=(1, (32, 32))):
    @cuda.jit
    def transpose(a, out):
        tile = cuda.shared.array((384, 32), float32)
        x, y = cuda.grid(2)
        tile[y, x] = a[y, x]
        cuda.syncthreads()
        out[y, x] = tile[x, y]  # swizzle-shared

    return run(transpose, launch, numbers(32, 32), np.zeros((32, 32), np.float32))


def atomic_sum(launch=(4, 256)):
    @cuda.jit
    def add_up(a, total):
        """Its threads past the end return early."""
        i = cuda.grid(1)
        if i >= a.size:
            return
        cuda.atomic.add(total, 0, a[i])  # contended-atomic

    return run(add_up, launch, numbers(900), np.zeros(1, np.float32))


def atomic_count(launch=(2, 128)):
    @cuda.jit
    def count(a, hits):
        for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
            if a[i] > float32(0.1):
                cuda.atomic.add(hits, 0, 1)  # contended-atomic

    return run(count, launch, numbers(2000), np.zeros(1, np.uint64))


def global_histogram(launch=(4, 256)):
    @cuda.jit
    def histogram(a, counts):
        for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
            cuda.atomic.add(counts, int(a[i] * float32(counts.size)), 1)  # contended-atomic

    return run(histogram, launch, numbers(4096), np.zeros(16, np.int32))


def float_literal(launch=(2, 128)):
    @cuda.jit
    def scale(a):
        a[cuda.grid(1)] *= 0.1  # float64

    return run(scale, launch, numbers(256))


def float_argument_sum_and_global(launch=(2, 128)):
    @cuda.jit
    def smooth(a, weight, out):
        i = cuda.grid(1)
        total = 0.0
        for k in range(3):
            total += weight * a[i] * math.exp(-DECAY * k) + math.pi / (k + 1)  # float64
        out[i] = max(total / 3, 1e-3) ** 2

    return run(smooth, launch, numbers(256), 0.3, np.zeros(256, np.float32))


@cuda.jit
def double(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] += a[i]


def tiny_blocks(launch=(128, 8)):
    double[launch](a := numbers(1000))  # occupancy
    return a


def blocks_of_one_warp(launch=(64, 32)):
    double[launch](a := numbers(2048))  # occupancy
    return a


def ragged_blocks(launch=(16, 72)):
    double[launch](a := numbers(1152))  # partial-warp
    return a


def a_block_for_each_element(launch=(256, 128)):
    double[launch](a := numbers(256))  # idle-blocks
    return a
