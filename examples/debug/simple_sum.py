"""Adds two arrays: the program that docs/debugging.md starts with.

lanewise debug examples/debug/simple_sum.py
(gdb) break simple_sum.py:20
(gdb) run
"""

import numpy as np

from lanewise import cuda

SIZE = 200
THREADS = 64
BLOCKS = (SIZE + THREADS - 1) // THREADS


@cuda.jit
def data_parallel_sum(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """Each thread adds one pair of elements."""
    i = cuda.grid(1)
    if i < out.size:
        total = a[i] + b[i]
        out[i] = total


a = np.arange(SIZE, dtype=np.float32)
b = 10 * a
out = np.zeros_like(a)
data_parallel_sum[BLOCKS, THREADS](a, b, out)
print("sum:", out.sum())
