"""Reverses an array through shared memory, but forgets the barrier. `lanewise check examples/race.py` finds that."""

import numpy as np

from lanewise import cuda, float64


@cuda.jit
def reverse(a: np.ndarray) -> None:
    tile = cuda.shared.array(64, float64)
    t = cuda.threadIdx.x
    tile[t] = a[t]
    a[t] = tile[63 - t]


reverse[1, 64](np.arange(64.0))
