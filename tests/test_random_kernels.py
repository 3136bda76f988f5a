import textwrap

import pytest

from random_kernels import reference
from random_kernels.program import generate
from random_kernels.running import BUILD, compare, cpu_targets
from random_kernels.scope import WAITING_FEATURES
from random_kernels.shrink import shrink


@pytest.mark.cpu
@pytest.mark.parametrize("seed", range(60))
def test_a_random_kernel_agrees_with_plain_python_in_every_build(seed):
    source, expected = generate(seed)
    for target in cpu_targets(seed):
        assert compare(source, expected, target) is None, f'{target}: try make fuzz ARGS="--first {seed} --count 1"'


@pytest.mark.cpu
@pytest.mark.parametrize("seed", [624, 2289, 2530])
def test_lanes_that_meet_from_different_lines_agree_under_the_checker_after_their_block_has_waited(seed):
    assert compare(*generate(seed, WAITING_FEATURES, longest=5500), {BUILD: "checked"}) is None


@pytest.mark.gpu
@pytest.mark.parametrize("seed", range(60))
def test_a_random_kernel_agrees_with_plain_python_on_the_gpu(seed):
    assert compare(*generate(seed), {}) is None


@pytest.mark.opencl
@pytest.mark.parametrize("seed", [*range(12), 34, 49, 68, 76])  # The last four trip PoCL unless it is humoured.
def test_a_random_kernel_agrees_with_plain_python_on_opencl(seed):
    assert compare(*generate(seed, allowed=()), {}) is None


@pytest.mark.opencl
def test_the_first_thread_of_a_block_that_is_one_wide_runs_once_on_opencl():
    source, expected = generate(31, allowed=(), longest=3500)
    assert "(1, 37, 1)" in source
    assert compare(source, expected, {}) is None


@pytest.mark.opencl
@pytest.mark.parametrize("seed", range(6))
def test_random_divergent_warps_agree_with_plain_python_on_opencl(seed):
    assert compare(*generate(seed, allowed=("divergent warps", "retries")), {}) is None


def program(body):
    header = """
        import numpy as np
        GRID, BLOCK = (1, 1, 1), (4, 1, 1)
        def arguments():
            return np.zeros(4, np.int64), np.zeros(1, np.int32)
        @cuda.jit
        def kernel(out, lock):
            t = cuda.threadIdx.x
    """
    return textwrap.dedent(header) + textwrap.indent(body, "    ")


def test_a_seed_always_gives_the_same_program():
    assert generate(7)[0] == generate(7)[0] != generate(8)[0]


def test_the_reference_exchanges_values_across_a_barrier():
    body = "out[t] = t\ncuda.syncthreads()\nv = out[t - 1]\ncuda.syncthreads()\nout[t] = v * 2**62"
    assert reference.run(program(body))["out"].tolist() == [-(2**62), 0, 2**62, -(2**63)]


def test_the_reference_pairs_shuffles_on_different_lines():
    body = (
        "if t < 2:\n    out[t] = cuda.shfl_xor_sync(15, t, 2)\n    return\nout[t] = cuda.shfl_xor_sync(15, 10 * t, 2)"
    )
    assert reference.run(program(body))["out"].tolist() == [20, 30, 0, 1]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("out[0] = t", "races"),
        ("out[t] = out[t - 1]", "races"),
        ("out[t + 1] = 1", "out of bounds"),
        ("out[t] = cuda.local.array(1, int32)[0]", "never written"),
        ("if t:\n    cuda.syncthreads()\nelse:\n    cuda.syncthreads()", "different places"),
        ("out[t] = cuda.shfl_down_sync(15, t, 1)", "absent lane"),
        ("out[t] = 3 << 63", "not an int64"),
        ("while True:\n    pass", "too many steps"),
    ],
)
def test_the_reference_refuses_a_program_with_no_single_result(body, reason):
    with pytest.raises(reference.Undefined, match=reason):
        reference.run(program(body))


def test_shrinking_keeps_only_what_the_failure_needs():
    source = program("v = 3\nfor k in range(2):\n    if t < 9:\n        out[t] = 7 + v * 0\n    v += 1")
    shrunk = shrink(source, lambda _, expected: expected["out"][2] == 7, seconds=60)
    assert shrunk.endswith("def kernel(out, lock):\n    t = cuda.threadIdx.x\n    out[t] = 7\n")
