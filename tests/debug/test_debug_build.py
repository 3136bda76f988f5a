"""A debug build runs warps its own way, and must give the same results."""

import numpy as np
import pytest

from lanewise import cuda, int32

pytestmark = pytest.mark.cpu


@cuda.jit(device=True)
def block_sum(value):
    partial = cuda.shared.array(128, int32)
    t = cuda.threadIdx.x
    partial[t] = value
    stride = 64
    while stride > 0:
        cuda.syncthreads()
        if t < stride and t + stride < cuda.blockDim.x:
            partial[t] += partial[t + stride]
        stride //= 2
    cuda.syncthreads()
    return partial[0]


@cuda.jit(device=True)
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def barrier_in_a_function(out):
    i = cuda.grid(1)
    out[i] = block_sum(i)


def votes_after_some_have_left(out):
    i = cuda.grid(1)
    if cuda.threadIdx.x >= 40:
        return
    out[i] = cuda.syncthreads_count(i % 3 == 0) + 100 * cuda.syncthreads_and(i > 0) + 1000 * cuda.syncthreads_or(i == 7)


def lock(out):
    while cuda.atomic.cas(out, 0, 0, 1) != 0:
        pass
    out[1] += 1
    cuda.threadfence()
    cuda.atomic.exch(out, 0, 0)


def grid_barrier(out):
    i = cuda.grid(1)
    out[i] = i
    grid = cuda.cg.this_grid()
    grid.sync()
    other = out[out.size - 1 - i]
    grid.sync()
    out[i] = other


def recursion_and_shuffles(out):
    i = cuda.grid(1)
    out[i] = cuda.shfl_xor_sync(cuda.activemask(), fibonacci(i % 9), 1)


def loops_with_jumps(out):
    i = cuda.grid(1)
    total = 0
    for j in range(i % 11):
        if j == 3:
            continue
        if j == 8:
            break
        total += j / 2
    else:
        total += 100
    out[i] = 2 * total


@pytest.mark.parametrize(
    "function",
    [barrier_in_a_function, votes_after_some_have_left, lock, grid_barrier, recursion_and_shuffles, loops_with_jumps],
)
def test_the_debug_build_gives_the_results_of_the_fast_one(function):
    fast, debug = np.zeros((2, 3 * 70), np.int32)
    cuda.jit(function)[3, 70](fast)
    cuda.jit(function, debug=True)[3, 70](debug)
    assert fast.any()
    np.testing.assert_array_equal(debug, fast)


@pytest.mark.parametrize("debug", [False, True])
def test_breakpoint_does_nothing_without_a_debugger(debug):
    @cuda.jit(debug=debug)
    def kernel(out):
        breakpoint()
        out[0] = 1

    out = np.zeros(1)
    kernel[1, 1](out)
    assert out[0] == 1


def test_the_environment_gives_cuda_the_python_lines_too(monkeypatch):
    monkeypatch.setenv("LANEWISE_DEBUG", "1")
    assert f'"{__file__}"' in cuda.jit(loops_with_jumps).source("cuda", np.zeros(1))
