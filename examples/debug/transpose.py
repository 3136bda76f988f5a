"""Transposes a matrix through shared memory, for arrays with two axes and for stepping across a barrier."""

import numpy as np

from lanewise import cuda, int32

TILE = 8


@cuda.jit
def transpose(a: np.ndarray, out: np.ndarray) -> None:
    tile = cuda.shared.array((TILE, TILE), int32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    tile[y, x] = a[y, x]
    cuda.syncthreads()
    out[y, x] = tile[x, y]


a = np.arange(TILE * TILE, dtype=np.int32).reshape(TILE, TILE)
out = np.zeros_like(a)
transpose[1, (TILE, TILE)](a, out)
print("transposed:", np.array_equal(out, a.T))
