"""What the OpenCL back end must emulate gives the CPU's results."""

import math

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, float16, float32, int32, int64

pytestmark = pytest.mark.opencl
FULL = 0xFFFFFFFF


def assert_agrees_with_the_cpu(launcher, *arguments):
    results = []
    for device in (lw.Device("cpu"), lw.Device()):
        results.append([np.copy(each) if isinstance(each, np.ndarray) else each for each in arguments])
        with device:
            launcher(*results[-1])
    assert any(not np.array_equal(before, after) for before, after in zip(arguments, results[0]))
    for expected, got in zip(*results):
        np.testing.assert_array_equal(got, expected, strict=True)


@pytest.mark.parametrize("threads", [64, 45])
def test_warp_operations_see_only_the_lanes_that_reach_them(threads):
    @cuda.jit
    def k(out):
        t = cuda.threadIdx.x
        if t % 7 == 3:
            return
        for step in range(t // 32 + 2):
            even = cuda.ballot_sync(cuda.activemask(), t % 2 == 0)
            if t % 2 == 0:
                out[t, 0] += cuda.shfl_sync(even, t + step, 2)
                out[t, 1] += cuda.match_any_sync(even, t // 8) + cuda.all_sync(even, t % 2 == 0)
                continue
            out[t, 2] += cuda.activemask() + cuda.eq_sync(cuda.activemask(), t < 32) + cuda.laneid

    assert_agrees_with_the_cpu(k[1, threads], np.zeros((threads, 3), np.int64))


def test_threads_meet_at_different_barriers_and_shuffles():
    @cuda.jit
    def k(out):
        s = cuda.shared.array(32, int32)
        t = cuda.threadIdx.x
        if t % 2:
            s[t] = cuda.shfl_xor_sync(FULL, t, 1)
            cuda.syncthreads()
        else:
            s[t] = cuda.shfl_xor_sync(FULL, -t, 1)
            cuda.syncthreads()
        out[t] = s[31 - t]

    assert_agrees_with_the_cpu(k[1, 32], np.zeros(32, np.int32))


def test_threads_go_their_own_ways_after_a_barrier_that_the_block_might_have_skipped():
    @cuda.jit
    def k(out, n):
        t = cuda.threadIdx.x
        if n == 0:
            return
        for step in range(9):
            cuda.syncthreads()
            if t % 3 == 1:
                out[t, 0] += step
            if step == n:
                break
            if step == 1:
                cuda.syncthreads()
                if t % 2:
                    out[t, 1] += 1
        if t % 4 == 0:
            return
        out[t, 2] = 5

    assert_agrees_with_the_cpu(k[1, 32], np.zeros((32, 3), np.int64), 3)


def test_a_loop_that_only_returned_threads_would_keep_going_ends():
    @cuda.jit
    def k(out, n):
        t = cuda.threadIdx.x
        out[t] = 1
        if t >= n:
            return
        while n != 1:
            n //= 2
            cuda.syncthreads()

    assert_agrees_with_the_cpu(k[1, 8], np.zeros(8), 0)


def test_a_variable_may_hold_arrays_of_several_address_spaces():
    table = np.arange(4.0) * 3

    @cuda.jit(device=True)
    def last(array):
        return array[-1], array[0]

    @cuda.jit
    def k(a, out):
        t = cuda.threadIdx.x
        s, own = cuda.shared.array(4, np.float64), cuda.local.array(4, np.float64)
        for j in range(4):
            own[j] = t * j
        s[t] = -t
        cuda.syncthreads()
        chosen = a if t == 0 else s if t == 1 else own if t == 2 else table
        out[t] = last(chosen)[0]

    assert_agrees_with_the_cpu(k[1, 4], np.ones(4), np.zeros(4))


def test_constant_arrays_may_be_larger_than_constant_memory():
    table = np.arange(100_000.0)

    @cuda.jit
    def k(out):
        out[cuda.grid(1)] = table[cuda.grid(1) * 30_000]

    assert_agrees_with_the_cpu(k[1, 4], np.zeros(4))


def test_float16_is_exact_whether_or_not_the_device_has_it():
    @cuda.jit
    def k(a, wide, out, scale):
        i = cuda.grid(1)
        x, y, z = a[i, 0], a[i, 1], a[i, 2]
        out[i, 0], out[i, 1], out[i, 2] = x + y, x * scale, cuda.fp16.hfma(x, y, z)
        out[i, 3], out[i, 4] = float16(wide[i]), -x if x < y else x / y

    a = np.random.default_rng(1).integers(0, 0x7C00, (512, 3), np.uint16).view(np.float16)
    just_over_ties = (2 * np.arange(1024, 1536) + 1) / 2048 + 2.0**-40
    arrays = a, just_over_ties, np.zeros((512, 5), np.float16)
    assert_agrees_with_the_cpu(k[4, 128], *arrays, np.float16(0.3))


def test_conversions_divisions_and_bit_counts_agree_at_the_edges():
    @cuda.jit
    def k(x, whole, real, flip):
        i = cuda.grid(1)
        wide, narrow = x[i], float32(x[i])
        whole[i, 0], whole[i, 1], whole[i, 2] = int32(wide), int32(narrow), int64(narrow)
        whole[i, 3], whole[i, 4], whole[i, 5] = np.uint32(wide), np.int16(wide), np.uint8(narrow)
        bits = int32(narrow)
        whole[i, 6], whole[i, 7], whole[i, 8] = cuda.ffs(bits), cuda.clz(int64(bits)), cuda.brev(np.uint32(bits))
        real[i] = math.sqrt(narrow) if flip else narrow / float32(3)

    x = np.array([np.nan, np.inf, -np.inf, 0, -1.5, 2.0**31, -(2.0**31) - 1, 2.0**63, 1e30, 70000.7, 0.1, 96])
    assert_agrees_with_the_cpu(k[1, x.size], x, np.zeros((x.size, 9), np.int64), np.zeros(x.size, np.float32), True)


def test_names_that_opencl_has_taken_are_still_free_in_python():
    @cuda.jit(device=True)
    def dot(local, half):
        return local * half

    @cuda.jit
    def step(kernel, constant):
        float4, barrier, M_PI, get_local_id, min = 1, 2, 3, cuda.threadIdx.x, kernel[0]  # noqa: N806, A001
        for private in range(constant):
            float4 += dot(private, barrier) + M_PI * min
        cuda.syncthreads()
        kernel[get_local_id] = float4

    assert_agrees_with_the_cpu(step[1, 1], np.ones(1, np.int64), 5)


@cuda.jit(device=True)
def smoothed(s, value):
    t = cuda.threadIdx.x
    s[t] = value
    cuda.syncthreads()
    if t % 3 == 1:
        value += s[t - 1]
    cuda.syncthreads()
    return value


def returns_early(a, rounds):
    s, i = cuda.shared.array(32, int64), cuda.grid(1)
    if i >= a.size or rounds[cuda.blockIdx.x] == 1:
        return
    for _ in range(rounds[cuda.blockIdx.x]):
        a[i] = smoothed(s, a[i])


def takes_steps_in_some_blocks(a, rounds):
    s, i, mine = cuda.shared.array(32, int64), cuda.grid(1), rounds[cuda.blockIdx.x]
    value = a[i] if i < a.size else 0
    if mine == 3:
        return
    if mine % 2 == 0:
        value = smoothed(s, value)
    for k in range(9):
        if k == mine + 3:
            break
        if k == 1:
            continue
        value = smoothed(s, value) if k % 2 == 0 else -value
        if i % 5 == 0:
            value += k
    if i < a.size:
        a[i] = value


@pytest.mark.parametrize("function", [returns_early, takes_steps_in_some_blocks])
def test_barriers_under_a_condition_give_right_results_with_the_optimiser_on(function, tmp_path, monkeypatch):
    monkeypatch.setenv("LANEWISE_CACHE_DIR", str(tmp_path / "cache"))
    assert_agrees_with_the_cpu(cuda.jit(function)[5, 32], np.arange(150), np.arange(5))
    entries = b"".join(
        entry.read_bytes() for entry in (tmp_path / "cache").iterdir()
    )  # They hold the driver's options.
    assert b"-w -cl-fp32" in entries
    assert b"-cl-opt-disable" not in entries
