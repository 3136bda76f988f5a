"""Hands a queue, kernels, arrays and a timer to the C++ in native.cpp."""

import native
import numpy as np

import lanewise as lw
from lanewise import cuda, solvers


@cuda.jit
def newton_step(better: np.ndarray, roots: np.ndarray) -> None:
    i = cuda.grid(1)
    if i < roots.size:
        better[i] = (roots[i] + i / roots[i]) / 2


queue = lw.Queue()
roots = native.iterate(queue, newton_step, np.ones(1000), steps=20)
print("the root of 625:", roots.copy_to_host()[625])

x = np.random.default_rng(0).standard_normal((11, 500))
a, b = np.eye(500) + x.T @ x, np.ones(500)
timer = lw.Timer()
result = native.solve(solvers.kernels(), queue, a, b, timer)
print(f"{result.iterations} iterations in {timer.device:.3f} s, compiling included")
print("agrees with NumPy:", np.allclose(result.x.copy_to_host(), np.linalg.solve(a, b)))
