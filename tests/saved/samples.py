"""Kernels with every kind of statement, type and memory. `version1.lwk` holds them as the first release saved them."""

import math
from collections import namedtuple

import numpy as np

from lanewise import cuda, float16, float32, int32, ops

PARTICLE = np.dtype([("position", np.float32, (2,)), ("mass", np.float64)])
Bounds = namedtuple("Bounds", "low high")
WEIGHTS = np.array([1, 2, 3, 4], np.int16)


@cuda.jit(["void(float32[::1], float32)", "void(float64[::1], float64)", "void(float64[:, :], float64)"])
def scale(a, factor):
    i = cuda.grid(1)
    if i < a.shape[0]:
        a[i] *= factor


@cuda.jit("int64(int64)", device=True)
def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


@cuda.jit(device=True, fastmath=True)
def extremes(a, b):
    return (a, b) if a < b else (b, a)


@cuda.jit("void(int64[::1], uint64)", launch_bounds=64)
def control(out, mask):
    i = cuda.threadIdx.x
    seen = cuda.local.array(4, int32)
    total = 0
    for k in range(3, -1, -1):
        seen[k] = cuda.const.array_like(WEIGHTS)[k] * i
        if k == 2:
            continue
        total += seen[k]
    while True:
        total //= 2
        if total < 10:
            break
    if i == 7:
        return
    low, high = extremes(total, factorial(i))
    out[i] = high - low + cuda.popc(mask & 0xFFFFFFFF00000000)


@cuda.jit("void(float32[::1], float32[::1], uint32[::1])", max_shared_bytes=65536)
def cooperate(a, total, votes):
    sums = cuda.shared.array(2, float32)
    staged = cuda.shared.array(0, float32)
    i = cuda.threadIdx.x
    staged[i] = a[i]
    cuda.syncthreads()
    value = staged[63 - i]
    for distance in (16, 8, 4, 2, 1):
        value += cuda.shfl_down_sync(0xFFFFFFFF, value, distance)
    votes[i // 32] = cuda.ballot_sync(0xFFFFFFFF, cuda.laneid < 3)
    if cuda.laneid == 0:
        sums[i // 32] = value
    if cuda.syncthreads_count(i < 2) == 2 and i < 2:
        cuda.atomic.add(total, 0, sums[i])


@cuda.jit
def mixed(particles, bounds, phase, nothing, out):
    i = cuda.grid(1)
    particle = particles[i]
    radius = math.hypot(particle.position[0], particle.position[1])
    out[i] = min(max(radius, bounds.low), bounds.high) * particle.mass * phase


@cuda.jit("void(float16[::1], float16[:, ::1])")
def fragments(a, out):
    tile = cuda.shared.array(64, float16)
    lane = cuda.laneid
    ops.store_vector(tile, 2 * lane, ops.load_vector(a, 2 * lane, 2))
    cuda.syncwarp()
    out[lane, 0], out[lane, 1] = ops.ldmatrix(tile, lane % 8 * 8, 1, transpose=True)


@cuda.jit("void(int32)", debug=True)
def complain(n):
    print("got", n, 0.5)
    if n < 0:
        raise ValueError("negative")


def mixed_arguments():
    particles = np.array([((3, 4), 2), ((6, 8), 3)], PARTICLE)
    return particles, Bounds(0, 7.5), 1j, None, np.zeros(2, np.complex128)


mixed.source("ir", *mixed_arguments())
ALL = [scale, control, cooperate, mixed, fragments, complain]
