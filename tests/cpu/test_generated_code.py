"""The shape of the code that the CPU back end generates. Each test guards one of its speed-ups."""

import math
import re
from pathlib import Path

import numpy as np
import pytest

from lanewise import cuda, float32, int32

pytestmark = pytest.mark.cpu

N = 4096


def floats(*shape):
    return np.zeros(shape, np.float32)


def llvm(kernel, *arguments, threads=256):
    return kernel.source("llvm", *arguments, blocks=16, threads=threads)


def count(pattern, text):
    return len(re.findall(pattern, text))


def is_contiguous(text):
    """Whole vectors are loaded, and none is put together lane by lane."""
    return count(r"load <\d+ x float>", text) > 0 and "gather" not in text and not count(r"x float>.*, i64 3\n", text)


@cuda.jit
def saxpy(x, y, out, n):
    i = cuda.grid(1)
    if i < n:
        out[i] = float32(2) * x[i] + y[i]


def test_an_elementwise_kernel_moves_whole_vectors_and_keeps_its_indices_scalar():
    text = llvm(saxpy, floats(N), floats(N), floats(N), N)
    assert is_contiguous(text)
    assert "scatter" not in text
    assert not count(r"(add|mul) <\d+ x i64>", text)


def test_an_output_that_nothing_reads_can_bypass_the_caches():
    x = floats(N)
    assert "nontemporal" in llvm(saxpy, x, floats(N), floats(N), N)
    assert "nontemporal" not in llvm(saxpy, x, floats(N), x, N)


def test_a_large_output_is_right_when_it_bypasses_the_caches():
    x = np.arange(2**22 + 77, dtype=np.float32)
    out = cuda.device_array_like(x)
    saxpy[-(-x.size // 256), 256](cuda.to_device(x), cuda.to_device(x), out, x.size)
    np.testing.assert_array_equal(out.copy_to_host(), 3 * x)


@pytest.mark.parametrize("transposed", [False, True])
def test_gangs_lie_along_the_axis_that_makes_accesses_contiguous(transposed):
    @cuda.jit
    def double(a, out):
        x, y = cuda.grid(2)
        row, column = (x, y) if transposed else (y, x)
        out[row, column] = a[row, column] + a[row, column]

    a, out = np.arange(48 * 48, dtype=np.float32).reshape(48, 48), floats(48, 48)
    assert is_contiguous(llvm(double, a, out, threads=(16, 16)))
    double[(3, 3), (16, 16)](a, out)
    np.testing.assert_array_equal(out, 2 * a)


def test_blocks_of_one_thread_are_fused_into_vectors():
    @cuda.jit
    def copy(a, out):
        i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
        out[i] = a[i]

    assert is_contiguous(llvm(copy, floats(N), floats(N), threads=1))


def test_an_index_that_may_be_negative_is_still_a_vector_load():
    @cuda.jit
    def shift(a, out, by):
        i = cuda.grid(1)
        out[i] = a[i - by]

    a, out = np.arange(N, dtype=np.float32), floats(N)
    assert is_contiguous(llvm(shift, a, out, 37))
    shift[16, 256](a, out, 37)
    np.testing.assert_array_equal(out, np.roll(a, 37))


def test_short_rows_are_loaded_with_shuffles():
    @cuda.jit
    def add_up(points, out):
        i = cuda.grid(1)
        out[i] = points[i, 0] + points[i, 1] + points[i, 2]

    assert is_contiguous(llvm(add_up, floats(N, 3), floats(N)))


def test_shared_arrays_that_ranges_prove_safe_have_no_guard():
    @cuda.jit
    def reduce(out):
        s = cuda.shared.array(256, float32)
        t = cuda.threadIdx.x
        s[t] = t
        half = 128
        while half > 0:
            cuda.syncthreads()
            if t < half:
                s[t] += s[t + half]
            half //= 2
        out[t] = s[t]

    assert count("call .*@access_lanes", llvm(reduce, floats(256))) == 1


def test_an_element_that_is_read_again_is_loaded_once():
    @cuda.jit
    def cube(x, out):
        i = cuda.grid(1)
        out[i] = x[i] * x[i] * x[i]

    assert count("call .*@access_lanes", llvm(cube, floats(N), floats(N))) == 2


def test_a_bounded_counter_is_held_in_32_bits():
    @cuda.jit
    def halvings(x, out, limits):
        i = cuda.grid(1)
        value, steps, limit = x[i], 0, limits[0]
        while steps < limit and value > float32(1):
            value *= float32(0.5)
            steps += 1
        out[i] = steps

    def counters(limit_type):
        text = llvm(halvings, floats(N), np.zeros(N, np.int32), np.zeros(1, limit_type))
        return set(re.findall(r"(?m)^ *%steps[\w.]* = phi <\d+ x (i\d+)>", text))

    assert (counters(np.int8), counters(np.int64)) == ({"i32"}, {"i64"})


def test_a_small_local_array_lives_in_registers():
    @cuda.jit
    def pairs(x, out):
        i = cuda.grid(1)
        powers = cuda.local.array(4, float32)
        powers[0] = x[i]
        for k in range(1, 4):
            powers[k] = powers[k - 1] * x[i]
        out[i] = powers[3]

    text = llvm(pairs, floats(N), floats(N))
    assert count(r"fmul <", text) == 3
    assert count(r"store <\d+ x float>", text) == count(
        r"store <\d+ x float>", llvm(saxpy, floats(N), floats(N), floats(N), N)
    )


def test_transcendental_functions_are_never_called_lane_by_lane():
    @cuda.jit
    def squash(x, out):
        i = cuda.grid(1)
        out[i] = math.exp(x[i]) + math.log(x[i])

    text = llvm(squash, floats(N), floats(N))
    assert count(r"(fmul|fma)\b.*<\d+ x float>", text) > 5
    assert not count(r"extractelement <\d+ x float>|call [a-z ]*float @", text)


def test_shared_atomics_take_no_lock():
    @cuda.jit
    def tally(data, out):
        bins = cuda.shared.array(256, int32)
        cuda.atomic.add(bins, data[cuda.grid(1)], 1)
        cuda.syncthreads()
        out[cuda.threadIdx.x] = bins[cuda.threadIdx.x]

    @cuda.jit
    def tally_in_global_memory(data, out):
        out[0] = cuda.atomic.add(out, data[cuda.grid(1)], 1)

    def locks(kernel):
        return count("atomicrmw|cmpxchg", llvm(kernel, np.zeros(N, np.uint8), np.zeros(256, np.int32)))

    assert locks(tally) == 0 < locks(tally_in_global_memory)


@pytest.mark.parametrize("bins", [1, 7, 256, 100_000])
@pytest.mark.parametrize("step", [1, 3, -1])
def test_sums_kept_by_each_worker_add_up(bins, step):
    @cuda.jit
    def tally(data, out):
        i = cuda.grid(1)
        cuda.atomic.add(out, data[i], 3)
        cuda.atomic.sub(out, 0, 1)

    data = np.random.default_rng(0).integers(0, bins, 2**17)
    whole = np.full(bins * abs(step), 5, np.int64)
    expected = whole.copy()
    np.add.at(expected[::step], data, 3)
    expected[::step][0] -= data.size
    assert ("memset" in llvm(tally, data, whole[::step])) == (step > 0 or bins == 1)
    tally[data.size // 128, 128](data, whole[::step])
    np.testing.assert_array_equal(whole, expected)


@cuda.jit
def strided_for(a, out):
    total = 0
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        if a[i] < 0:
            return
        total += a[i]
    out[cuda.grid(1)] = total


@cuda.jit
def strided_while(a, out):
    i, total = cuda.grid(1), 0
    while i < a.size:
        if a[i] < 0:
            return
        total += a[i]
        i += cuda.blockDim.x * cuda.gridDim.x
    out[cuda.grid(1)] = total


@pytest.mark.parametrize("kernel", [strided_for, strided_while])
@pytest.mark.parametrize(("blocks", "threads"), [(1, 1), (50, 1), (7, 33), (40, 256)])
def test_gangs_take_the_steps_of_a_grid_stride_loop_together(kernel, blocks, threads, monkeypatch, capfd):
    a = np.random.default_rng(0).integers(-1, 4000, 30_001)
    out = np.full(blocks * threads, -1)
    kernel[blocks, threads](a, out)
    columns = [a[k :: out.size] for k in range(out.size)]
    assert out.tolist() == [column.sum() if column.min() >= 0 else -1 for column in columns]
    monkeypatch.setenv("LANEWISE_PRINT_PASSES", "1")
    llvm(kernel, a, out, threads=threads)
    monkeypatch.delenv("LANEWISE_PRINT_PASSES")
    assert "regroup()" in capfd.readouterr().err


@pytest.mark.parametrize("isa", ["sse2", "avx2", "avx512"])
def test_the_registers_are_as_wide_as_the_processor_and_the_override_allow(isa, monkeypatch):
    monkeypatch.setenv("LANEWISE_CPU_ISA", isa)
    flags = set(Path("/proc/cpuinfo").read_text().split())
    widest = "zmm" if isa == "avx512" and "avx512vl" in flags else "ymm" if isa != "sse2" and "avx2" in flags else "xmm"
    text = saxpy.source("asm", floats(N), floats(N), floats(N), N, blocks=16, threads=256)
    assert max(re.findall("[xyz]mm", text)) == widest


def test_a_literal_does_not_force_float64_where_the_result_is_the_same():
    @cuda.jit
    def scale(x, out):
        i = cuda.grid(1)
        if x[i] < 0.5:
            out[i, 0] = x[i] / 6
        out[i, 1] = x[i] * 0.1

    x, out = np.random.default_rng(0).random(N, np.float32), floats(N, 2)
    assert re.findall(r"(fdiv|fmul|fcmp) .*<\d+ x double>", llvm(scale, x, out)) == ["fmul"]
    scale[16, 256](x, out)
    wide = x.astype(np.float64)
    np.testing.assert_array_equal(out.T, np.float32([np.where(x < 0.5, wide / 6, 0), wide * 0.1]))


@pytest.mark.parametrize("largest", [99, 2**31, 2**52, 2**63 - 1])
def test_vectors_of_64_bit_integers_are_divided_exactly_at_any_size(largest):
    @cuda.jit
    def divide(a, b, out):
        i = cuda.grid(1)
        out[0, i], out[1, i] = a[i] // b[i], a[i] % b[i]

    rng = np.random.default_rng(0)
    b = np.maximum(rng.integers(1, largest, N) >> rng.integers(0, 40, N), 1)
    a = rng.integers(0, largest, N) // b * b - rng.integers(0, 2, N)
    a[: N // 2] = np.abs(a[: N // 2])
    out = np.zeros((2, N), np.int64)
    divide[16, 256](a, b, out)
    np.testing.assert_array_equal(out, np.divmod(a, b))


def test_an_index_whose_strides_cancel_is_one_element_for_the_whole_warp():
    @cuda.jit
    def first_of_warp(a, out):
        t = cuda.threadIdx.x
        out[t] = a[t - cuda.laneid] if t - cuda.laneid < 64 else -1
        cuda.syncwarp()

    a, out = np.arange(200)[::2], np.zeros(70, np.int64)
    first_of_warp[1, 70](a, out)
    assert out.tolist() == [0] * 32 + [64] * 32 + [-1] * 6


def test_a_few_nested_conditions_are_blends():
    @cuda.jit
    def crossings(y, edges, out):
        i, total = cuda.grid(1), 0
        for e in range(len(edges) - 1):
            height, here, there = y[i], edges[e], edges[e + 1]
            if here <= height:
                if there > height:
                    total += 1
            elif there <= height:
                total -= 2
        out[i] = total

    y, edges, out = np.linspace(-1, 1, N, dtype=np.float32), np.sin(np.arange(50, dtype=np.float32)), floats(N)
    crossings[16, 256](y, edges, out)
    above = edges[:, None] > y
    np.testing.assert_array_equal(out, (~above[:-1] & above[1:]).sum(0) - 2 * (above[:-1] & ~above[1:]).sum(0))
    blocks = llvm(crossings, y, edges, out).split("\n\n")
    assert not any("fcmp" in block and "bitcast" in block for block in blocks)


def test_a_single_lane_keeps_the_least_of_each_bucket_without_a_branch(monkeypatch):
    monkeypatch.setenv("LANEWISE_SCHEDULE", "width=1")

    @cuda.jit
    def least(keys, out):
        table = cuda.local.array(8, int32)
        for b in range(8):
            table[b] = 1000
        for key in keys:
            if key < table[key & 7]:
                table[key & 7] = key
        for b in range(8):
            out[b] = table[b]

    keys, out = np.int32([900, 17, 2000, 9, 12, 25]), np.zeros(8, np.int32)
    least[1, 1](keys, out)
    assert out.tolist() == [1000, 9, 1000, 1000, 12, 1000, 1000, 1000]
    assert "llvm.smin.i32" in llvm(least, keys, out)


@cuda.jit
def halve_until_small(x, out):
    i = cuda.grid(1)
    value, steps = x[i], float32(0)
    for _ in range(100):
        value *= float32(0.5)
        if value < 1:
            out[i] = steps
            return
        if value > 1000:
            steps += value
            continue
        steps = math.sqrt(steps) + x[i] / value


@pytest.mark.skipif("avx512bw" not in Path("/proc/cpuinfo").read_text(), reason="needs AVX-512")
def test_each_register_of_a_gang_has_its_own_mask(monkeypatch):
    monkeypatch.setenv("LANEWISE_CPU_ISA", "avx512")
    monkeypatch.setenv("LANEWISE_SCHEDULE", "width=32")

    @cuda.jit
    def shrink(x):
        value = x[cuda.grid(1)]
        while value > 1:
            value *= float32(0.9)
        x[cuda.grid(1)] = value

    text = llvm(shrink, floats(N))
    assert "phi <16 x i1>" in text
    assert "phi <32 x i1>" not in text


def test_lanes_that_only_assign_and_jump_take_no_branch(monkeypatch):
    monkeypatch.setenv("LANEWISE_SCHEDULE", "width=8")
    blocks = llvm(halve_until_small, floats(N), floats(N)).split("\n\n")
    assert any("fcmp ogt" in block and "fadd <8 x float>" in block for block in blocks)


def test_gathers_at_fixed_distances_from_one_place_share_the_test_for_a_run(monkeypatch):
    monkeypatch.setenv("LANEWISE_TAILOR", "always")
    monkeypatch.setenv("LANEWISE_SCHEDULE", "width=16")

    def tests(rows):
        @cuda.jit
        def shrink(image, out):
            i, total = cuda.grid(1), float32(0)
            for row in range(rows):
                total += image[row, i // 3]
            out[i] = total

        return count(r"icmp ne <16 x i32>", llvm(shrink, floats(6, N), floats(N)))

    assert tests(6) == tests(2) > 0
