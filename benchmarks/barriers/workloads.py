"""Kernels whose barriers lie under a condition. Their twins in workloads.c bring every thread to each barrier.

`workloads(scale)` yields kernel, blocks, threads, inputs, a zeroed output and n. The scale is 1 on a CPU, 2 on a GPU.
"""

import numpy as np

from lanewise import cuda, float32

rng = np.random.default_rng(0)


@cuda.jit
def early_return(a, out, n):
    s = cuda.shared.array(256, float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    if i >= n:
        return
    s[t] = a[i]
    cuda.syncthreads()
    out[i] = s[t] - s[t - 1] if t > 0 else s[t]


@cuda.jit
def guarded_product(a, b, out, n):
    sa = cuda.shared.array((16, 16), float32)
    sb = cuda.shared.array((16, 16), float32)
    x, y = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    if x >= n or y >= n:
        return
    total = float32(0)
    for t in range(0, n, 16):
        sa[ty, tx] = a[y, t + tx]
        sb[ty, tx] = b[t + ty, x]
        cuda.syncthreads()
        for k in range(16):
            total += sa[ty, k] * sb[k, tx]
        cuda.syncthreads()
    out[y, x] = total


@cuda.jit(device=True)
def block_sum(s, value):
    t = cuda.threadIdx.x
    s[t] = value
    cuda.syncthreads()
    half = 128
    while half > 0:
        if t < half:
            s[t] += s[t + half]
        cuda.syncthreads()
        half //= 2
    return s[0]


@cuda.jit
def chosen_blocks(a, chosen, out, n):
    s = cuda.shared.array(256, float32)
    if chosen[cuda.blockIdx.x] != 0:
        total = block_sum(s, a[cuda.grid(1)])
        if cuda.threadIdx.x == 0:
            out[cuda.blockIdx.x] = total


@cuda.jit
def optional_step(a, chosen, out, n):
    s = cuda.shared.array(256, float32)
    i = cuda.grid(1)
    value = a[i]
    if chosen[cuda.blockIdx.x] != 0:
        value /= block_sum(s, value)
    if i < n:
        out[i] = value


@cuda.jit
def some_rounds(a, out, n):
    s = cuda.shared.array(256, float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    value = a[i]
    for k in range(n):
        if k % 4 == 0:
            s[t] = value
            cuda.syncthreads()
            value = s[255 - t]
            cuda.syncthreads()
        value = value * float32(0.5) + float32(k)
    out[i] = value


@cuda.jit
def early_break(a, rounds, out, n):
    s = cuda.shared.array(256, float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    value = a[i]
    for k in range(n):
        if k >= rounds[cuda.blockIdx.x]:
            break
        s[t] = value
        cuda.syncthreads()
        if 0 < t < 255:
            value = (s[t - 1] + s[t + 1]) * float32(0.5)
        cuda.syncthreads()
    out[i] = value


def workloads(scale):
    n, side = 2**20 * scale**4, 256 * scale**3
    blocks, a, out = n // 256, rng.random(n, np.float32), np.zeros(n, np.float32)
    square = rng.random((side, side), np.float32)
    chosen, rounds = rng.integers(0, 2, blocks, np.int32), rng.integers(0, 8, blocks, np.int32)
    yield early_return, (blocks,), (256,), [a], out, n - 100
    yield guarded_product, (side // 16,) * 2, (16, 16), [square, square], np.zeros_like(square), side
    yield chosen_blocks, (blocks,), (256,), [a, chosen], out[:blocks], n
    yield optional_step, (blocks,), (256,), [a, chosen], out, n - 100
    yield some_rounds, (blocks,), (256,), [a], out, 12
    yield early_break, (blocks,), (256,), [a, rounds], out, 12
