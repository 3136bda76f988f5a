"""The OpenCL C that kernels become, which needs no device."""

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, float32, int32

pytestmark = pytest.mark.cpu
VECTOR = np.zeros(64, np.float32)


def printed(kernel, *arguments):
    return kernel.source("opencl", *arguments, blocks=2, threads=32)


@cuda.jit(device=True)
def reversed_in_block(value):
    s = cuda.shared.array(32, float32)
    s[cuda.threadIdx.x] = value
    cuda.syncthreads()
    return s[31 - cuda.threadIdx.x]


def test_a_kernel_whose_threads_stay_together_keeps_its_functions_and_returns():
    @cuda.jit
    def k(a):
        i = cuda.grid(1)
        value = reversed_in_block(a[i])
        if i > 40:
            return
        a[i] = value

    text = printed(k, VECTOR)
    assert "__attribute__((always_inline)) float reversed_in_block(float value, __local float* s)" in text
    assert "return;" in text
    assert "active" not in text


def test_a_return_before_a_barrier_becomes_a_predicate():
    @cuda.jit
    def k(a, rounds):
        i = cuda.grid(1)
        if i >= a.size:
            return
        for _ in range(rounds):
            a[i] = reversed_in_block(a[i])
            cuda.syncthreads()

    text = printed(k, VECTOR, 3)
    assert "active = false;" in text
    assert "return;" not in text
    # Every thread knows the loop's bounds, so the block need not vote in each round.
    loop = text.rpartition("for (")[2]
    assert (loop.count("barrier("), loop.count("block_any(")) == (3, 0)  # One more begins each round, for PoCL.


def test_a_guard_around_a_barrier_needs_no_votes():
    @cuda.jit
    def k(a):
        i = cuda.grid(1)
        if i < a.size:
            a[i] = reversed_in_block(a[i])

    assert printed(k, VECTOR).count("barrier(") == 1


def test_no_round_of_a_loop_with_barriers_ends_in_a_branch_where_pocl_may_run_it():
    @cuda.jit
    def k(a, rounds):
        for _ in range(rounds):
            cuda.syncthreads()
            if cuda.threadIdx.x == 1:
                a[0] += 1

    assert printed(k, VECTOR, 3).endswith("    }\n    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n  }\n}\n")


def test_a_block_skips_barriers_by_a_branch_that_other_barriers_keep_apart_from_those_of_its_threads():
    @cuda.jit
    def k(a, chosen):
        i = cuda.grid(1)
        if chosen[cuda.blockIdx.x] > 0:
            a[i] = reversed_in_block(a[i])
        if i == 0:
            a[0] = 0

    text = printed(k, VECTOR, VECTOR.copy())
    assert "active" not in text
    assert "  }\n  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n  if (i == 0) {" in text


def test_memory_is_declared_loosely_only_where_the_kernel_needs_that():
    @cuda.jit
    def plain(a):
        a[0] = a[1]

    @cuda.jit
    def loose(a):
        a.view(int32)[0] = 1
        cuda.threadfence()
        a[1] = a[0]

    for word in ("may_alias", "volatile"):
        assert word not in printed(plain, VECTOR)
        assert word in printed(loose, VECTOR)


@cuda.jit("int64(int64)", device=True)
def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


def recurses(a):
    a[0] = factorial(5)


def waits_for_the_grid(a):
    cuda.cg.this_grid().sync()


def calls_bessel(a):
    a[0] = cuda.libdevice.j0f(a[1])


@pytest.mark.parametrize(
    ("function", "feature", "line"),
    [
        (recurses, "recursion", "factorial(n - 1)"),
        (waits_for_the_grid, "grid barrier", "this_grid().sync()"),
        (calls_bessel, "Bessel functions", "j0f(a[1])"),
    ],
)
def test_what_opencl_lacks_is_refused_at_its_line(function, feature, line):
    with pytest.raises(lw.CompileError, match=f"OpenCL has no {feature}") as caught:
        printed(cuda.jit(function), VECTOR)
    assert caught.value.file == __file__
    assert line in str(caught.value)
