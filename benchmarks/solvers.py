"""Time an iteration of conjugate gradients, from both drivers, beside SciPy on the CPU or CuPy on a GPU.

A time is that of a whole solve, with its start and its check of the true residual, over its iterations.
"""

import argparse
import functools
import time

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

import lanewise as lw
from lanewise import solvers


def low_rank_update(n):
    """The matrix of `lanewise solve`. It converges in a dozen iterations, so the cost of starting shows."""
    X = np.random.default_rng(0).standard_normal((11, n))
    A = X.T @ X
    A[np.diag_indices(n)] += 1
    return A


def slow_dense(n):
    A = low_rank_update(n)
    A[np.diag_indices(n)] += np.logspace(0, 5, n)
    return A


def poisson(side):
    line = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sparse.csr_array(sparse.kronsum(line, line))


# The name, how to make the matrix, and the most iterations.
CASES = {
    "cpu": [
        ("dense 1000", functools.partial(low_rank_update, 1000), 200),
        ("dense 1000, slow", functools.partial(slow_dense, 1000), 200),
        ("dense 4000", functools.partial(low_rank_update, 4000), 200),
        ("Poisson 1000 x 1000", functools.partial(poisson, 1000), 50),
    ],
    "cuda": [
        ("dense 1000", functools.partial(low_rank_update, 1000), 200),
        ("dense 1000, slow", functools.partial(slow_dense, 1000), 200),
        ("dense 4000", functools.partial(low_rank_update, 4000), 200),
        ("dense 16384", functools.partial(low_rank_update, 16384), 200),
        ("Poisson 1000 x 1000", functools.partial(poisson, 1000), 200),
    ],
}


def ours(A, b, maxiter, driver):
    return solvers.cg(A, b, rtol=1e-10, maxiter=maxiter, driver=driver).iterations


def peer(library, A, b, maxiter):
    steps = []
    library.cg(A, b, rtol=1e-10, atol=0.0, maxiter=maxiter, callback=lambda _: steps.append(None))
    return len(steps)


def contenders(device, A, b, maxiter):
    """Each solves the system where it lies, and returns its iterations."""
    resident = solvers.to_device(A), device.default_queue.to_device(b)
    if device.backend == "cuda":
        import cupy
        import cupyx.scipy.sparse.linalg

        A = cupyx.scipy.sparse.csr_matrix(A) if sparse.issparse(A) else cupy.asarray(A)
        theirs = functools.partial(peer, cupyx.scipy.sparse.linalg, A, cupy.asarray(b), maxiter)
    else:
        theirs = functools.partial(peer, linalg, A, b, maxiter)
    return [functools.partial(ours, *resident, maxiter, driver) for driver in ("cpp", "python")] + [theirs]


def best_time(solve, device, seconds):
    """For an iteration. It pauses first, so that the last contender's threads have stopped spinning."""
    solve()
    time.sleep(0.2)
    times, deadline = [], time.perf_counter() + seconds
    while len(times) < 2 or time.perf_counter() < deadline:
        start = time.perf_counter()
        iterations = solve()
        device.synchronize()
        times.append((time.perf_counter() - start) / iterations)
    return min(times), iterations


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", nargs="?", default="cpu", help="a filter, such as cuda")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each contender gets")
    options = parser.parse_args()
    device = lw.Device(options.device)
    device.select()
    is_cuda = device.backend == "cuda"
    name = "CuPy" if is_cuda else "SciPy"
    print(f"{device.name}: microseconds for each iteration, in float64")
    print(f"{'':22}{'iterations':>12}{'C++':>10}{'Python':>10}{name:>10}{'speed':>9}{'Python/C++':>12}")
    for case, make, maxiter in CASES["cuda" if is_cuda else "cpu"]:
        A = make()
        solves = contenders(device, A, np.random.default_rng(1).standard_normal(A.shape[0]), maxiter)
        turns = [[best_time(solve, device, 0.2) for solve in solves] for _ in range(options.rounds)]
        (cpp, count), (python, _), (theirs, their_count) = map(min, zip(*turns))
        times = "".join(f"{seconds * 1e6:10.1f}" for seconds in (cpp, python, theirs))
        print(f"{case:22}{f'{count} / {their_count}':>12}{times}{theirs / cpp:8.2f}x{python / cpp:11.2f}x", flush=True)


if __name__ == "__main__":
    main()
