"""A kernel, a device function and a function inside that, for stepping and backtraces."""

import numpy as np

from lanewise import cuda


@cuda.jit(device=True)
def distance(x: float, y: float) -> float:
    def square(value: float) -> float:
        return value * value

    total = square(x) + square(y)
    return float(total**0.5)


@cuda.jit
def lengths(points: np.ndarray, out: np.ndarray) -> None:
    i = cuda.grid(1)
    if i % 8 == 3:
        length = distance(points[i, 0], points[i, 1])
    else:
        length = 0.0
    out[i] = length


points = np.arange(128, dtype=np.float64).reshape(64, 2)
out = np.zeros(64)
lengths[1, 64](points, out)
print("lengths:", out[3::8].round(2))
