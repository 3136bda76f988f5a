"""The length of each row of a matrix."""

import math

import numpy as np

from lanewise import cuda, float32

THREADS = 128


@cuda.jit(device=True)
def warp_sum(value: float) -> float:
    """The sum of `value` over the warp, in its first lane."""
    distance = 16
    while distance > 0:
        value += cuda.shfl_down_sync(0xFFFFFFFF, value, distance)
        distance //= 2
    return value


@cuda.jit("void(float32[:, ::1], float32[::1])")
def row_norms(matrix: np.ndarray, norms: np.ndarray) -> None:
    """Each block of 128 threads takes one row."""
    partial = cuda.shared.array(THREADS // 32, float32)  # one sum for each warp
    row, thread = cuda.blockIdx.x, cuda.threadIdx.x

    # Neighbouring threads read neighbouring columns.
    total = float32(0)
    for column in range(thread, matrix.shape[1], THREADS):
        total += matrix[row, column] * matrix[row, column]

    total = warp_sum(total)
    if cuda.laneid == 0:
        partial[thread // 32] = total
    cuda.syncthreads()

    if thread == 0:
        norms[row] = math.sqrt(partial[0] + partial[1] + partial[2] + partial[3])


if __name__ == "__main__":
    norms = np.zeros(3, np.float32)
    row_norms[3, THREADS](np.repeat(np.array([[1], [2], [3]], np.float32), 400, axis=1), norms)
    print(*norms.astype(int))
