"""Kernels of the kinds that people write, untuned. Each has a hand-written twin of the same name in workloads.c.

`workloads(scale)` yields kernel, blocks, threads, inputs, a zeroed output and n. The scale is 1 on a CPU, 2 on a GPU.
"""

import math

import numpy as np

from lanewise import cuda, float32, int32


@cuda.jit
def convolve(image, weights, out, n):
    """Small fixed inner loops, with an edge test in them."""
    x, y = cuda.grid(2)
    if x < n and y < n:
        total = float32(0)
        for dy in range(-2, 3):
            for dx in range(-2, 3):
                if 0 <= y + dy < n and 0 <= x + dx < n:
                    total += weights[dy + 2, dx + 2] * image[y + dy, x + dx]
        out[y, x] = total


@cuda.jit
def life(cells, out, n):
    """Bytes, and edges that wrap around."""
    x, y = cuda.grid(2)
    left, right, up, down = (x - 1) % n, (x + 1) % n, (y - 1) % n, (y + 1) % n
    alive = cells[up, left] + cells[up, x] + cells[up, right] + cells[y, left]
    alive += cells[y, right] + cells[down, left] + cells[down, x] + cells[down, right]
    out[y, x] = alive == 3 or (alive == 2 and cells[y, x] == 1)


@cuda.jit
def normalise(vectors, out, n):
    """An array of short rows."""
    i = cuda.grid(1)
    if i < n:
        length = math.sqrt(vectors[i, 0] ** 2 + vectors[i, 1] ** 2 + vectors[i, 2] ** 2)
        for k in range(3):
            out[i, k] = vectors[i, k] / length


@cuda.jit
def nearest_centre(points, centres, out, n):
    """Short rows whose length comes from the array, as in k-means."""
    i = cuda.grid(1)
    if i < n:
        best, least = 0, float32(1e30)
        for c in range(centres.shape[0]):
            distance = float32(0)
            for k in range(points.shape[1]):
                distance += (points[i, k] - centres[c, k]) ** 2
            if distance < least:
                best, least = c, distance
        out[i] = best


@cuda.jit
def grid_stride(x, y, out, n):
    """A grid-stride loop."""
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        out[i] = max(x[i] - y[i], float32(0))


@cuda.jit
def collatz(out, n):
    """A trip count that depends on the data, in 64-bit integers."""
    i = cuda.grid(1)
    if i < n:
        value, steps = i + 1, 0
        while value != 1:
            value = value // 2 if value % 2 == 0 else 3 * value + 1
            steps += 1
        out[i] = steps


@cuda.jit
def sparse_product(starts, columns, values, x, out, n):
    """Rows of uneven length, and gathers."""
    row = cuda.grid(1)
    if row < n:
        total = float32(0)
        for k in range(starts[row], starts[row + 1]):
            total += values[k] * x[columns[k]]
        out[row] = total


@cuda.jit
def binary_search(table, keys, out, n):
    """A chain of dependent gathers."""
    i = cuda.grid(1)
    if i < n:
        low, high = 0, len(table)
        while low < high:
            middle = (low + high) // 2
            if table[middle] < keys[i]:
                low = middle + 1
            else:
                high = middle
        out[i] = low


@cuda.jit
def scan(a, out, n):
    """Each block's running sums, in Hillis and Steele's steps."""
    s = cuda.shared.array(256, int32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    s[t] = a[i]
    offset = 1
    while offset < 256:
        cuda.syncthreads()
        left = s[t - offset] if t >= offset else 0
        cuda.syncthreads()
        s[t] += left
        offset *= 2
    out[i] = s[t]


@cuda.jit
def bitonic_sort(a, out, n):
    """Sorts each block."""
    s = cuda.shared.array(256, float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    s[t] = a[i]
    cuda.syncthreads()
    size = 2
    while size <= 256:
        step = size // 2
        while step > 0:
            other = t ^ step
            if other > t and (s[t] > s[other]) == (t & size == 0):
                s[t], s[other] = s[other], s[t]
            cuda.syncthreads()
            step //= 2
        size *= 2
    out[i] = s[t]


@cuda.jit
def warp_sums(a, out, n):
    """Shuffles: a warp adds up each row."""
    row, lane = cuda.grid(1) // 32, cuda.laneid
    total = float32(0)
    for k in range(lane, a.shape[1], 32):
        total += a[row, k]
    offset = 16
    while offset > 0:
        total += cuda.shfl_down_sync(0xFFFFFFFF, total, offset)
        offset //= 2
    if lane == 0:
        out[row] = total


@cuda.jit
def gelu(x, out, n):
    """Sloppy typing: the literals make it all float64."""
    i = cuda.grid(1)
    if i < n:
        out[i] = 0.5 * x[i] * (1 + math.tanh(0.7978845608 * (x[i] + 0.044715 * x[i] ** 3)))


@cuda.jit
def gravity(bodies, out, n):
    """A long uniform loop, in float32 but for the sums."""
    i = cuda.grid(1)
    if i < n:
        ax = ay = az = 0.0
        for j in range(n):
            dx, dy, dz = bodies[j, 0] - bodies[i, 0], bodies[j, 1] - bodies[i, 1], bodies[j, 2] - bodies[i, 2]
            squared = dx * dx + dy * dy + dz * dz + float32(0.01)
            pull = bodies[j, 3] / (squared * math.sqrt(squared))
            ax += dx * pull
            ay += dy * pull
            az += dz * pull
        out[i, 0], out[i, 1], out[i, 2] = ax, ay, az


def workloads(scale):
    rng = np.random.default_rng(0)

    def random(*shape):
        return rng.random(shape, np.float32)

    def one_thread_each(kernel, n, inputs, dtype=np.float32, row=()):
        return kernel, (n // 256,), (256,), inputs, np.zeros((n, *row), dtype), n

    n, side = 2**22 * scale**2, 2048 * scale
    tiles = (side // 16,) * 2, (16, 16)
    yield convolve, *tiles, [random(side, side), random(5, 5)], np.zeros((side, side), np.float32), side
    yield life, *tiles, [rng.integers(0, 2, (side, side), np.uint8)], np.zeros((side, side), np.uint8), side
    yield one_thread_each(normalise, n, [random(n, 3) + 1], row=(3,))
    yield one_thread_each(nearest_centre, n // 8, [random(n // 8, 8), random(16, 8)], np.int32)
    yield grid_stride, (1024,), (256,), [random(4 * n), random(4 * n)], np.zeros(4 * n, np.float32), 4 * n
    yield one_thread_each(collatz, n // 16, [], np.int32)
    rows = n // 8
    starts = np.cumsum([0, *rng.integers(1, 16, rows)], dtype=np.int32)
    near_diagonal = np.repeat(np.arange(rows), np.diff(starts)) + rng.integers(-999, 999, starts[-1])
    matrix = [starts, (near_diagonal % rows).astype(np.int32), random(starts[-1])]
    yield one_thread_each(sparse_product, rows, [*matrix, random(rows)])
    yield one_thread_each(binary_search, n // 4, [np.sort(random(50_000)), random(n // 4)], np.int32)
    yield one_thread_each(scan, n, [rng.integers(0, 99, n, np.int32)], np.int32)
    yield one_thread_each(bitonic_sort, n // 4, [random(n // 4)])
    yield warp_sums, (n // 256,), (256,), [random(n // 32, 128)], np.zeros(n // 32, np.float32), n // 32
    yield one_thread_each(gelu, n, [8 * random(n) - 4])
    bodies = 4096 * scale**4
    yield one_thread_each(gravity, bodies, [random(bodies, 4)], row=(3,))
