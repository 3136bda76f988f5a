"""Rotates an array through shared memory without the barrier that it needs, for going back from a race."""

import numpy as np

from lanewise import cuda, int32

SIZE = 64


@cuda.jit
def rotate(a: np.ndarray, out: np.ndarray) -> None:
    ring = cuda.shared.array(SIZE, int32)
    t = cuda.threadIdx.x
    ring[t] = a[t]
    out[t] = ring[(t + 32) % SIZE]


def rotated(a: np.ndarray) -> np.ndarray:
    out = np.zeros_like(a)
    rotate[1, SIZE](a, out)
    return out


print("first:", rotated(np.arange(100, 100 + SIZE, dtype=np.int32))[0])
