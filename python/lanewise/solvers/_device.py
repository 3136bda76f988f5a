"""Device functions that the kernels share. Sums are taken in a fixed order, so results repeat."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from lanewise import cuda

# The most threads in a block, and the rows of a dense matrix that it takes at once. src/solvers/shapes.cpp agrees.
MAX_THREADS = 256
ROWS_AT_ONCE = 4
# The threads that fold each value in the first step of a reduction. A block with more has enough for every value.
FOLDERS = 16


def is_leader() -> Any:
    """Whether this is the first thread of its block."""
    return cuda.threadIdx.x == 0 and cuda.threadIdx.y == 0


def my_elements(size: int) -> range:
    """This thread's share of a vector. A block takes one stretch, which suits caches and GPUs alike."""
    threads = cuda.blockDim.x
    stretch = ((size - 1) // (cuda.gridDim.x * threads) + 1) * threads
    first = cuda.blockIdx.x * stretch
    return range(first + cuda.threadIdx.x, min(first + stretch, size), threads)


def share(values: tuple[Any, ...]) -> tuple[Any, int]:
    """An array with a row for each of `values` and a column for each thread, until the next call; and this column."""
    cells = cuda.shared.array((len(values), MAX_THREADS), np.float64)
    thread = cuda.threadIdx.y * cuda.blockDim.x + cuda.threadIdx.x
    cuda.syncthreads()
    for k, value in enumerate(values):
        cells[k, thread] = value
    cuda.syncthreads()
    return cells, thread


def fold(row: Any, first: int, count: int, step: int, combine: Callable[[Any, Any], Any] = operator.add) -> Any:
    result = row[first]
    for k in range(1, count):
        result = combine(result, row[first + k * step])
    return result


def reduce_block(values: tuple[Any, ...], combine: Callable[[Any, Any], Any] = operator.add) -> Any:
    """Combines each of `values` over the block, whose size is a power of two. The results last until the next call.

    It takes two steps and not a tree's eight: barriers are slow, and in loops they take OpenCL long to compile.
    """
    cells, thread = share(values)
    threads = cuda.blockDim.x * cuda.blockDim.y
    if threads > FOLDERS and thread < FOLDERS * len(values):
        row, column = cells[thread // FOLDERS], thread % FOLDERS
        row[column] = fold(row, column, threads // FOLDERS, FOLDERS, combine)
    cuda.syncthreads()
    if thread < len(values):
        cells[thread, 0] = fold(cells[thread], 0, min(threads, FOLDERS), 1, combine)
    cuda.syncthreads()
    return cells[:, 0]


def block_sum(value: Any) -> Any:
    return reduce_block((value,))[0]


def total(parts: Any) -> Any:
    """The sum of what each block of an earlier kernel found. Every block that asks gets the same bits."""
    own = 0.0
    for i in range(cuda.threadIdx.x, parts.size, cuda.blockDim.x):
        own += parts[i]
    return block_sum(own)


def multiply_dense(matrix: Any, x: Any, first: int, count: int, zero: Any, emit: Callable[[int, Any], Any]) -> Any:
    """Calls `emit(row, product)` for `count` rows from `first`, and returns the sum of this thread's calls."""
    end = min(first + count, matrix.shape[0])
    emitted = 0.0
    for top in range(first, end, ROWS_AT_ONCE):
        a, b, c, d = top, min(top + 1, end - 1), min(top + 2, end - 1), min(top + 3, end - 1)
        sum_a = sum_b = sum_c = sum_d = zero
        for column in range(cuda.threadIdx.x, matrix.shape[1], cuda.blockDim.x):
            factor = type(zero)(x[column])
            sum_a += matrix[a, column] * factor
            sum_b += matrix[b, column] * factor
            sum_c += matrix[c, column] * factor
            sum_d += matrix[d, column] * factor
        sums = reduce_block((sum_a, sum_b, sum_c, sum_d))
        if cuda.threadIdx.x < min(ROWS_AT_ONCE, end - top):
            emitted += emit(top + cuda.threadIdx.x, type(zero)(sums[cuda.threadIdx.x]))
    return emitted


def multiply_sparse(matrix: Any, x: Any, first: int, count: int, zero: Any, emit: Callable[[int, Any], Any]) -> Any:
    """The same for compressed rows. The threads along x share a row."""
    data, indices, indptr = matrix
    end = min(first + count, indptr.size - 1)
    emitted = 0.0
    for top in range(first, end, cuda.blockDim.y):
        row = top + cuda.threadIdx.y
        product = zero
        if row < end:
            for entry in range(np.int64(indptr[row]) + cuda.threadIdx.x, np.int64(indptr[row + 1]), cuda.blockDim.x):
                product += data[entry] * type(zero)(x[indices[entry]])
        if cuda.blockDim.x > 1:
            cells, thread = share((product,))
            if cuda.threadIdx.x == 0:
                product = type(zero)(fold(cells[0], thread, cuda.blockDim.x, 1))
        if row < end and cuda.threadIdx.x == 0:
            emitted += emit(row, product)
    return emitted
