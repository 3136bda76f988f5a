"""Kernels that resist vectorising across threads, or that Python's 64-bit integers and float64 literals make costly.

They are laid out as in the everyday suite.
"""

import math

import numpy as np

from lanewise import cuda, float32, int32


@cuda.jit
def threshold(image, out, n):
    """A branch on the data, with a store of one byte in each arm."""
    x, y = cuda.grid(2)
    if image[y, x] > 127:
        out[y, x] = 255
    else:
        out[y, x] = 0


@cuda.jit
def look_up(image, table, out, n):
    """A gather of bytes."""
    i = cuda.grid(1)
    if i < n:
        out[i] = table[image[i]]


@cuda.jit
def embed(words, table, out, n):
    """Each thread copies a whole row."""
    i = cuda.grid(1)
    for k in range(64):
        out[i, k] = table[words[i], k]


@cuda.jit
def transform(matrices, vectors, out, n):
    """Each thread has a small matrix of its own."""
    i = cuda.grid(1)
    if i < n:
        for row in range(3):
            total = float32(0)
            for column in range(3):
                total += matrices[i, row, column] * vectors[i, column]
            out[i, row] = total


@cuda.jit
def turn_image(image, out, n):
    """Indices that come from floats."""
    x, y = cuda.grid(2)
    u, v = 0.8 * x + 0.3 * y - 100, 0.8 * y - 0.3 * x + 200
    i, j = int(math.floor(v)), int(math.floor(u))
    if 0 <= i < n - 1 and 0 <= j < n - 1:
        above = (1 - (u - j)) * image[i, j] + (u - j) * image[i, j + 1]
        below = (1 - (u - j)) * image[i + 1, j] + (u - j) * image[i + 1, j + 1]
        out[y, x] = (1 - (v - i)) * above + (v - i) * below


@cuda.jit
def insertion_sort(a, out, n):
    """A local array whose indices follow the data."""
    i = cuda.grid(1)
    row = cuda.local.array(16, float32)
    for k in range(16):
        row[k] = a[i, k]
    for k in range(1, 16):
        value, j = row[k], k - 1
        while j >= 0 and row[j] > value:
            row[j + 1] = row[j]
            j -= 1
        row[j + 1] = value
    for k in range(16):
        out[i, k] = row[k]


@cuda.jit
def find_roots(parents, out, n):
    """Follows links."""
    i = cuda.grid(1)
    root = i
    while parents[root] != root:
        root = parents[root]
    out[i] = root


@cuda.jit
def primes(out, n):
    """Most threads leave the loop at once, and a few stay for hundreds of divisions."""
    i = cuda.grid(1)
    divisor, is_prime = 2, i >= 2
    while divisor * divisor <= i:
        if i % divisor == 0:
            is_prime = False
            break
        divisor += 1
    out[i] = is_prime


@cuda.jit
def edit_distance(a, b, out, n):
    """The sums of int32 values are int64, as in numba; the twin's are not."""
    i = cuda.grid(1)
    row = cuda.local.array(25, int32)
    for q in range(25):
        row[q] = q
    for p in range(24):
        diagonal, row[0] = row[0], p + 1
        for q in range(24):
            above = row[q + 1]
            row[q + 1] = min(above + 1, row[q] + 1, diagonal + (a[i, p] != b[i, q]))
            diagonal = above
    out[i] = row[24]


@cuda.jit
def power_law(x, out, n):
    """Functions that the maths library computes in float64."""
    i = cuda.grid(1)
    out[i] = x[i] ** 2.2 + math.atan2(x[i], 0.5)


def workloads(scale):
    rng = np.random.default_rng(0)

    def random(*shape):
        return rng.random(shape, np.float32)

    def one_thread_each(kernel, n, inputs, dtype=np.float32, row=()):
        return kernel, (n // 256,), (256,), inputs, np.zeros((n, *row), dtype), n

    def one_thread_a_pixel(kernel, image):
        return kernel, (len(image) // 16,) * 2, (16, 16), [image], np.zeros_like(image), len(image)

    n, side = 2**20 * scale**4, 2048 * scale
    yield one_thread_a_pixel(threshold, rng.integers(0, 256, (2 * side, 2 * side), np.uint8))
    yield one_thread_each(look_up, 8 * n, [rng.integers(0, 256, size, np.uint8) for size in (8 * n, 256)], np.uint8)
    yield one_thread_each(embed, n // 8, [rng.integers(0, 5000, n // 8, np.int32), random(5000, 64)], row=(64,))
    yield one_thread_each(transform, n, [random(n, 3, 3), random(n, 3)], row=(3,))
    yield one_thread_a_pixel(turn_image, random(side, side))
    yield one_thread_each(insertion_sort, n // 16, [random(n // 16, 16)], row=(16,))
    yield one_thread_each(find_roots, n // 4, [(np.arange(n // 4) * rng.random(n // 4)).astype(np.int32)], np.int32)
    yield one_thread_each(primes, n // 8, [], np.int32)
    yield one_thread_each(edit_distance, n // 64, list(rng.integers(0, 4, (2, n // 64, 24), np.uint8)), np.int32)
    yield one_thread_each(power_law, n, [random(n)])
