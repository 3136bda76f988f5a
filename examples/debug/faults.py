"""A kernel with a failing assertion, a store past the end of its array, and a call of breakpoint()."""

import numpy as np

from lanewise import cuda


@cuda.jit
def roots(a: np.ndarray, out: np.ndarray) -> None:
    i = cuda.grid(1)
    assert a[i] >= 0, "negative input"
    if a[i] == 16:
        breakpoint()
    out[i + 1] = a[i] ** 0.5


a = np.arange(64.0)
a[5] = -1
roots[2, 32](a, np.zeros(64))
