"""A kernel has one meaning, however it is built and whoever calls it."""

import contextlib
import ctypes
import math
import subprocess

import numpy as np
import pytest

from builds import BUILDS, environment
from lanewise import cuda, float32, float64

pytestmark = pytest.mark.cpu

WIDTHS = [environment(LANEWISE_GANG_WIDTH=width, LANEWISE_TAILOR="always") for width in ("1", "4", "16", "32")]
FUNCTIONS = ("atan", "tan", "asin", "sinh", "asinh", "erf", "erfc", "expm1", "log1p", "log2", "cbrt", "exp", "sin")


def results(function, ways, *arguments, **options):
    """The bytes of the last argument, after a new compilation and a launch in each way."""
    found = set()
    for way in ways:
        out = np.zeros_like(arguments[-1])
        with way():
            cuda.jit(function, **options)[out.shape[-1] // 64, 64](*arguments[:-1], out)
        found.add(np.where(np.isnan(out), np.nan, out).tobytes())
    return found


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_maths_functions_give_the_same_bits_in_every_build(dtype):
    functions = tuple(getattr(math, name) for name in FUNCTIONS)

    def kernel(a, out):
        i, row = cuda.grid(1), 0
        for function in functions:
            out[row, 0, i], out[row, 1, i] = function(a[i]), function(a[cuda.blockIdx.x])
            row += 1
        out[row, 0, i], out[row, 1, i] = abs(a[i]) ** a[i - 1], math.atan2(a[i], a[i - 1]) + math.sin(a[i] * 1e12)

    a = np.random.default_rng(0).normal(size=1024).astype(dtype)
    assert len(results(kernel, [*BUILDS.values(), *WIDTHS], a, np.zeros((len(functions) + 1, 2, 1024), dtype))) == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_any_bits_give_the_same_exponentials_logarithms_and_extremes_at_every_width(dtype):
    functions = (math.exp, math.exp2, math.log, math.log2, math.log10, math.lgamma, math.gamma, math.erfc)

    def kernel(a, b, out):
        i, row = cuda.grid(1), 3
        out[0, i], out[1, i], out[2, i] = a[i] ** b[i], max(a[i], b[i]), min(a[i] * float32(1), b[i] - a[i])
        for function in functions:
            out[row, i] = function(a[i])
            row += 1

    rng, limits, bits = np.random.default_rng(2), np.finfo(dtype), f"u{dtype().itemsize}"
    turns = np.array([np.inf, math.sqrt(2), math.sqrt(0.5), limits.smallest_normal, 1], dtype).view(bits)
    edges = np.concatenate([turns - 1, turns, turns + 1, np.array([0, 1, 3], bits)]).view(dtype)
    edges = np.concatenate([edges, -edges])
    noise = rng.integers(0, 256, 2048 * dtype().itemsize, np.uint8).view(dtype)
    lowest = dtype(math.log(limits.smallest_subnormal))
    values = np.concatenate([noise, np.linspace(lowest - 2, -lowest, 4096, dtype=dtype)])
    a = np.concatenate([np.repeat(edges, len(edges)), values])[:7424]
    b = np.concatenate([np.tile(edges, len(edges)), rng.permutation(values)])[:7424]
    assert len(results(kernel, WIDTHS, a, b, np.zeros((3 + len(functions), len(a)), dtype))) == 1


@pytest.mark.parametrize("fastmath", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_same_products_are_fused_in_every_build_and_instruction_set(dtype, fastmath):
    def square(x):
        return x * x

    def kernel(a, n, out):
        i = cuda.grid(1)
        x, y, z, tenth = a[i], a[i - 1], a[i - 2], a.dtype.type(0.1)
        product = x * y
        out[0, i] = x * y + y * z
        out[1, i] = x * y - z / x
        out[2, i] = product + z
        out[3, i] = square(x) - tenth * tenth + a[0] * a[1]
        out[4, i] = (x * y if i % 2 else x * z) + z
        out[5, i] = (complex(x, y) * complex(z, x)).real + x / 3 + y / a[0] + z / a[0]
        for k in range(n):
            out[6, i] += a[k] * x + tenth * k + math.exp(x)

    a = np.random.default_rng(1).normal(size=256).astype(dtype)
    ways = [*BUILDS.values(), *WIDTHS, environment(LANEWISE_CPU_ISA="sse2")]
    assert len(results(kernel, ways, a, 3, np.zeros((7, 256), dtype), fastmath=fastmath)) == 1


def test_minus_zero_is_the_lesser_zero_in_every_build():
    def kernel(a, out):
        i = cuda.grid(1)
        x, y = a[i % 2], a[i // 2 % 2]
        out[0, i], out[1, i], out[2, i], out[3, i] = min(x, y), max(x, y), min(x, 0.0), max(0.0, x)

    expected = np.tile([[0.0, -0.0, -0.0, -0.0], [0.0, 0.0, 0.0, -0.0], [0.0, -0.0] * 2, [0.0] * 4], 16)
    assert results(kernel, [*BUILDS.values(), *WIDTHS], np.array([0.0, -0.0]), expected) == {expected.tobytes()}


def rounding(a, out):
    i = cuda.grid(1)
    out[0, i] = np.float32(float64(a[i]) * float64(a[i])) - np.float32(1)
    out[1, i] = float32(a[i] * a[i]) - float32(1)
    out[2, i] = cuda.libdevice.fmul_rn(a[i], a[i]) - float32(1)
    out[3, i] = -(float32(-(a[i] * a[i])) + float32(1))


def test_an_explicit_rounding_is_kept():
    a = (1 + np.random.default_rng(0).random(64) / 1000).astype(np.float32)
    expected = np.tile(a * a - np.float32(1), (4, 1))
    assert results(rounding, [*BUILDS.values(), *WIDTHS], a, expected) == {expected.tobytes()}


def test_nvrtc_keeps_an_explicit_rounding():
    ptx = cuda.jit(rounding).source("ptx", np.zeros(1, np.float32), np.zeros((4, 1), np.float32))
    assert "mul.rn.f32" in ptx
    assert "fma" not in ptx


@pytest.fixture(scope="module")
def float_mode(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mode")
    (folder / "mode.c").write_text(
        "#include <xmmintrin.h>\nint swap(int mode) { int old = _mm_getcsr(); _mm_setcsr(mode); return old & ~63; }"
    )
    subprocess.run(["cc", "-shared", "-fPIC", "mode.c", "-o", "mode.so"], cwd=folder, check=True)
    swap = ctypes.CDLL(str(folder / "mode.so")).swap

    @contextlib.contextmanager
    def in_mode(mode):
        before = swap(mode)
        try:
            yield
        finally:
            assert swap(before) == mode

    return in_mode


@pytest.mark.parametrize("mode", [0x9FC0, 0x7F80], ids=["flush to zero", "round towards zero"])
@pytest.mark.parametrize("name", BUILDS)
def test_the_callers_float_mode_does_not_reach_a_kernel(float_mode, mode, name):
    tiny = np.array([8], np.uint32).view(np.float32)[0]

    def kernel(a, given, converted, out):
        out[0], out[1], out[2], out[3] = a[0] / float32(2), tiny * float32(2), given, converted
        out[4], out[5] = float32(1e-40), a[1] / float32(3)

    a, out = np.float32([tiny, 1]), np.zeros(6, np.float32)
    expected = np.float32([tiny / 2, tiny * 2, tiny, 1e-41, 1e-40, np.float32(1) / 3])
    with float_mode(mode), BUILDS[name]():
        cuda.jit("void(float32[:], float32, float32, float32[:])")(kernel)[1, 1](a, tiny, 1e-41, out)
    assert out.view(np.uint32).tolist() == expected.view(np.uint32).tolist()


def test_a_divisor_that_is_zero_in_one_known_lane_leaves_the_others_right():
    @cuda.jit
    def kernel(a, out):
        lane = cuda.laneid
        cuda.syncwarp()
        out[0, lane], out[1, lane] = a[0] // (lane - 1), a[0] % (lane - 1)

    out = np.zeros((2, 32), np.int64)
    kernel[1, 32](np.array([-70]), out)
    assert out.T.tolist() == [list(divmod(-70, divisor)) if divisor else [0, 0] for divisor in range(-1, 31)]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_usual_power_is_the_same_however_its_exponent_is_given(dtype):
    exponents = (2.0, 3.0, -1.0, 0.5, 1.5, -0.5, 4.0)

    def kernel(a, powers, out):
        i, row = cuda.grid(1), 0
        for exponent in exponents:
            out[0, row, i] = a[i] ** dtype(exponent)
            out[1, row, i] = a[i] ** powers[row]
            out[2, (row + i) % 7, i] = a[i] ** powers[(row + i) % 7]
            row += 1

    a = np.exp(np.random.default_rng(0).normal(0, 9, 256)).astype(dtype)
    a[:8] = 0.0, -0.0, np.inf, -np.inf, np.nan, -2.5, 1, np.finfo(dtype).smallest_subnormal
    powers, shape = np.array(exponents, dtype), (3, 7, 256)
    [found] = results(kernel, [*BUILDS.values(), *WIDTHS], a, powers, np.zeros(shape, dtype))
    out = np.frombuffer(found, dtype).reshape(shape)
    assert out[0].tobytes() == out[1].tobytes() == out[2].tobytes()
    with np.errstate(all="ignore"):
        expected = np.power(np.tile(a, (7, 1)).astype(np.longdouble), powers.repeat(256).reshape(7, 256)).astype(dtype)
    np.testing.assert_allclose(out[0], expected, rtol=2 * np.finfo(dtype).eps)
    np.testing.assert_array_equal(np.signbit(out[0, :, :4]), np.signbit(expected[:, :4]))


@pytest.mark.parametrize("waits", [False, True])
def test_a_parameter_keeps_its_value_until_a_loop_takes_its_name(waits):
    @cuda.jit(device=True)
    def rotate(v, count):
        total = 0
        for k in range(3):
            if k == 2:
                for v in range(count):
                    total += 100
                v = 7
                if waits:
                    cuda.syncwarp(1 << cuda.laneid)
            total += v
            v = v + 1
        return total

    def kernel(out):
        i = cuda.grid(1)
        out[i] = rotate(3, i % 2)

    expected = 14.0 + 100 * (np.arange(64) % 2)
    assert results(kernel, BUILDS.values(), expected) == {expected.tobytes()}
