"""The CPU's own maths functions, against the C library's in higher precision."""

import ctypes
import functools
import math
import re
import subprocess

import numpy as np
import pytest

from builds import environment
from lanewise import cuda

pytestmark = [pytest.mark.cpu, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

# How many floats a result may lie from the correctly rounded one, in float32 and float64. None is above CUDA's bound.
BOUNDS = {
    **dict.fromkeys(("logb", "fmod", "remainder", "nextafter", "ldexp"), (0, 0)),
    **dict.fromkeys(("exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p", "pow"), (1, 1)),
    **dict.fromkeys(("cosh", "cbrt", "hypot"), (1, 1)),
    "tanh": (2, 1),
    "erf": (1, 2),
    **dict.fromkeys(("sin", "cos", "tan", "asin", "acos", "atan", "atan2"), (2, 2)),
    **dict.fromkeys(("sinh", "asinh", "acosh", "atanh"), (2, 2)),
    **dict.fromkeys(("erfc", "tgamma", "lgamma"), (4, 4)),
}
BINARY = ("pow", "atan2", "hypot", "fmod", "remainder", "nextafter", "ldexp")
both_types = pytest.mark.parametrize("dtype", [np.float32, np.float64])


@pytest.fixture(scope="module")
def exact(tmp_path_factory):
    """The C library's function for long double, over arrays."""
    folder = tmp_path_factory.mktemp("exact")
    calls = {name: f"{name}l(x[i], y[i])" if name in BINARY else f"{name}l(x[i])" for name in BOUNDS}
    calls["nextafter"] = "is_single ? nextafterf(x[i], y[i]) : nextafter(x[i], y[i])"
    (folder / "exact.c").write_text(
        "#define _GNU_SOURCE\n#include <math.h>\n"
        + "".join(
            f"void all_{name}(long double* x, long double* y, int count, int is_single) {{"
            f" for (int i = 0; i < count; ++i) x[i] = {call}; }}\n"
            for name, call in calls.items()
        )
    )
    subprocess.run(["cc", "-shared", "-fPIC", "exact.c", "-o", "exact.so", "-lm"], cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "exact.so"))

    def call(name, x, y):
        wide_x, wide_y = x.astype(np.longdouble), y.astype(np.longdouble)
        library[f"all_{name}"](wide_x.ctypes, wide_y.ctypes, x.size, x.dtype == np.float32)
        return wide_x

    return call


def kernel_for(name, dtype):
    function = getattr(cuda.libdevice, name + ("f" if dtype is np.float32 else ""))
    is_binary = name in BINARY

    @cuda.jit
    def apply(x, y, out):
        i = cuda.grid(1)
        if i < x.size:
            out[i] = function(x[i], y[i]) if is_binary else function(x[i])

    return apply


shared_kernel_for = functools.cache(kernel_for)


def ours(name, x, y=None, make=shared_kernel_for):
    out = np.empty_like(x)
    make(name, x.dtype.type)[-(-x.size // 256), 256](x, x if y is None else y, out)
    return out


def skip_without_fma():
    if "fmadd" not in shared_kernel_for("exp", np.float32).source("asm", *[np.zeros(1, np.float32)] * 3):
        pytest.skip("without FMA instructions, most are the C library's")


def edges(dtype):
    limits = np.finfo(dtype)
    values = [0, 0.5, 1, 1.5, 2, 3, np.inf, np.nan, limits.max, limits.tiny, limits.smallest_subnormal, 2 / limits.eps]
    values = np.array([*values, np.log(limits.max), np.log(limits.max) + np.log(2), limits.maxexp], dtype)
    values = np.concatenate([values, np.nextafter(values, dtype(0)), np.nextafter(values, dtype(np.inf))])
    return np.concatenate([values, -values])


def arguments(name, dtype, count=5000, seed=0):
    """Every magnitude, the ranges where the functions are most used, and the edges."""
    rng = np.random.default_rng(seed)
    limits = np.finfo(dtype)

    def spread():
        any_bits = rng.integers(0, 256, count * limits.bits // 8, np.uint8).view(dtype)
        usual = [rng.uniform(-scale, scale, count) for scale in (0.6, 1, 3, 10, 30, 180, 750, 1100, 1e5)]
        small = rng.choice([-1, 1], count) * 2 ** rng.uniform(-60, 0, count)
        whole, near_zeros = rng.integers(-40, 40, count), np.arange(count) * (np.pi / 2)
        return np.concatenate([any_bits, *usual, small, 1 + small, small - 1, whole, near_zeros], dtype=dtype)

    x, y = spread(), spread()
    if name not in BINARY:
        return (np.concatenate([x, edges(dtype)]),) * 2
    # Each kind of argument meets its own kind and every other. Powers also fill the whole range of results.
    powers = (rng.uniform(-1.1, 1.1, x.size) * limits.maxexp / np.log2(abs(x))).astype(dtype)
    across, up = (grid.ravel() for grid in np.meshgrid(edges(dtype), edges(dtype)))
    x, y = np.concatenate([x, x, abs(x), across]), np.concatenate([y, rng.permutation(y), powers, up])
    return x, y.astype(np.int32) if name == "ldexp" else y


def distances(found, rounded):
    """How many floats apart they are. Infinity comes after the largest."""
    whole = f"i{found.itemsize}"
    return abs(abs(found).view(whole) - abs(rounded).view(whole))


def check(name, x, y, found, exact, bound):
    wanted = exact(name, x, y)
    rounded = wanted.astype(x.dtype)
    is_special = ~np.isfinite(wanted) | (wanted == 0)
    np.testing.assert_array_equal(found[is_special], rounded[is_special])
    is_wrong = (np.signbit(found) != np.signbit(rounded)) | np.isnan(found) | (distances(found, rounded) > bound)
    is_wrong &= ~np.isnan(wanted)
    assert list(zip(x[is_wrong], y[is_wrong], found[is_wrong], rounded[is_wrong], strict=True))[:5] == []


@both_types
@pytest.mark.parametrize("name", BOUNDS)
def test_results_are_as_accurate_as_cuda_promises_and_right_at_the_edges(name, dtype, exact):
    skip_without_fma()
    x, y = arguments(name, dtype)
    if name in ("tgamma", "lgamma"):  # Below 0 they are the C library's too.
        x = y = x[~(x < 0) | (x == np.trunc(x))]
    check(name, x, y, ours(name, x, y), exact, BOUNDS[name][dtype is np.float64])


@both_types
@pytest.mark.parametrize("name", ["exp", "log", "sin", "tanh", "pow", "atan2", "erf"])
def test_results_are_within_four_units_in_the_last_place_without_fma_instructions(name, dtype, exact):
    x, y = arguments(name, dtype, 500)
    with environment(LANEWISE_CPU_ISA="sse2")():
        check(name, x, y, ours(name, x, y, kernel_for), exact, 4)


@both_types
def test_every_function_gives_the_same_bits_in_gangs_of_any_width(dtype):
    functions = tuple(
        getattr(cuda.libdevice, name + "f" * (dtype is np.float32)) for name in BOUNDS if name not in BINARY
    )
    power, angle = (getattr(cuda.libdevice, name + "f" * (dtype is np.float32)) for name in ("pow", "atan2"))

    def apply_all(x, y, out):
        i, row = cuda.grid(1), 2
        out[0, i], out[1, i] = power(x[i], y[i]), angle(x[i], y[i])
        for function in functions:
            out[row, i] = function(x[i])
            row += 1

    x, y = np.random.default_rng(0).permutation(np.array(arguments("pow", dtype, 300)), axis=1)[:, :8192].copy()
    found = set()
    for width in "1", "4", "16":
        out = np.zeros((len(functions) + 2, x.size), dtype)
        with environment(LANEWISE_GANG_WIDTH=width)():
            cuda.jit(apply_all)[x.size // 64, 64](x, y, out)
        found.add(np.where(np.isnan(out), np.nan, out).tobytes())
    assert len(found) == 1


@both_types
@pytest.mark.parametrize("name", ["pow", "log10", "asin", "cbrt", "sinh", "erf"])
def test_the_rarer_functions_call_no_library(name, dtype):
    text = kernel_for(name, dtype).source("asm", *[np.zeros(64, dtype)] * 3, blocks=1, threads=64)
    skip_without_fma()
    assert not re.search(rf"_ZGV|\b{name}f?\b(?!\.)", text)


@both_types
def test_the_gamma_functions_take_negative_arguments_among_positive_ones(dtype, exact):
    x = np.random.default_rng(0).uniform(-20, 20, 1000).astype(dtype)
    for name in "tgamma", "lgamma":
        check(name, x, x, ours(name, x), exact, 10)


@both_types
def test_a_result_that_the_type_can_hold_is_exact(dtype):
    largest = 2 ** (np.finfo(dtype).nmant + 1)

    def expect(name, *columns):
        *operands, wanted = (np.array(column, dtype) for column in columns)
        np.testing.assert_array_equal(ours(name, *operands), wanted, err_msg=name)

    powers = [(base, n, base**n) for base in range(-300, 300) for n in range(54) if abs(base**n) < largest]
    expect("pow", *zip(*powers, strict=True))
    whole, tens = np.arange(1, 250), range(11 if dtype is np.float32 else 23)
    expect("pow", whole**2, [0.5] * whole.size, whole)
    expect("cbrt", -(whole**3), -whole)
    expect("hypot", 2 * whole, whole**2 - 1, whole**2 + 1)
    expect("exp2", whole - 140, 2.0 ** (whole - 140))
    expect("log2", 2.0 ** (whole - 140), whole - 140)
    expect("exp10", tens, [float(10**n) for n in tens])
    expect("log10", [float(10**n) for n in tens], tens)
    expect("tgamma", [n + 1 for n in tens], [float(math.factorial(n)) for n in tens])


@both_types
def test_the_usual_ways_to_get_pi_give_it_to_the_last_bit(dtype):
    one, pi = np.ones(1, dtype), dtype(np.pi)
    assert 4 * ours("atan", one) == 4 * ours("atan2", one, one) == ours("atan2", 0 * one, -one) == pi
    assert 2 * ours("asin", one) == 2 * ours("acos", 0 * one) == ours("acos", -one) == pi
