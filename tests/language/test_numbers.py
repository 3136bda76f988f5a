import cmath
import contextlib
import itertools
import math
import statistics

import numpy as np
import pytest

from lanewise import cuda, float16, float32, float64, int8, int32, uint8, uint32, uint64
from lanewise.cuda import fp16, libdevice, random

from .support import agrees_with_python, run, types_of


def mapped(function, *inputs, dtype):
    @cuda.jit
    def k(out, columns):
        i = cuda.grid(1)
        out[i] = function(columns[0][i]) if len(columns) == 1 else function(columns[0][i], columns[1][i])

    out = np.zeros(len(inputs[0]), dtype)
    k[1, len(out)](out, inputs)
    return out


def test_arithmetic_on_literals_alone_is_pythons():
    def k(out):
        out[0], out[1], out[2], out[3] = 2**64 - 1, (1 << 64) >> 60, 2**-1 * 4, -9223372036854775808 // -(2**60)

    assert run(k, dtype=np.uint64)[:4].tolist() == [2**64 - 1, 16, 2, 8]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.usefixtures("also_on_opencl")
def test_float_floor_division_and_modulo_are_pythons_to_the_bit(dtype):
    limits, generator = np.finfo(dtype), np.random.default_rng(0)
    values = np.array(
        [0, limits.smallest_subnormal, limits.tiny, 0.1, 1, 6, 7, 1e9, 2.0**53, limits.max, np.inf], dtype
    )
    edges = np.array(list(itertools.product([*values, *-values, np.nan], repeat=2)), dtype).T
    wide = generator.normal(size=(2, 4000)) * 2.0 ** generator.integers(-35, 35, (2, 4000))
    near_multiples = np.array([wide[1] * generator.integers(1, 2**26, 4000), wide[1]])
    x, y = np.concatenate([edges, wide, near_multiples], axis=1).astype(dtype)

    @cuda.jit
    def k(x, y, out):
        i = cuda.grid(1)
        if i < len(x):
            a, b = x[i], y[i]
            out[i] = (a // b, a % b), divmod(a, b), (np.floor_divide(a, b), np.mod(a, b)), np.divmod(a, b)

    out = np.zeros((len(x), 4, 2), dtype)
    k.forall(len(x))(x, y, out)
    with np.errstate(all="ignore"):
        expected = np.broadcast_to(np.stack(np.divmod(x, y), axis=1)[:, None], out.shape)
    np.testing.assert_array_equal(out, expected)
    np.testing.assert_array_equal(np.signbit(out[out == 0]), np.signbit(expected[out == 0]))


def test_fmod_of_large_integers_is_exact():
    x, y = np.int64([2**62 + 1, -(2**62) - 1, 7, -6]), np.int64([10, 10, -4, 3])
    np.testing.assert_array_equal(mapped(lambda a, b: np.fmod(a, b), x, y, dtype=np.int64), np.fmod(x, y))


def test_a_uniform_float32_is_never_one():
    def k(out, states):
        out[0] = random.xoroshiro128p_uniform_float32(states, 0)

    states = np.array([(2**64 - 1, 0)], random.xoroshiro128p_dtype)
    assert random.xoroshiro128p_uniform_float32(states.copy(), 0) == run(k, states)[0] == 1 - 2**-24


def test_an_integer_to_a_negative_power_is_zero_unless_it_is_one_or_minus_one():
    base, exponent = np.int64([2, 1, -1, -1, 3, 0]), np.int64([-1, -5, -3, -2, 39, 0])
    assert mapped(lambda a, b: a**b, base, exponent, dtype=np.int64).tolist() == [0, 1, -1, 1, 3**39, 1]


def test_unsigned_values_keep_their_sign_through_every_operation():
    def k(out, small, word, wide):
        out[0], out[1], out[2], out[3] = small // int8(-2), word >> 28, float64(wide), wide // uint64(2**62)
        out[4], out[5], out[6], out[7] = word > -1, max(word, int32(-1)), ~small, abs(word) % 10

    out = run(k, uint8(251), uint32(2**32 - 1), uint64(2**64 - 1))
    assert out.tolist() == [-126, 15, 2.0**64, 3, 1, 2**32 - 1, 4, 5]


def test_a_comparison_with_a_literal_is_made_in_the_wider_type():
    def k(out, x, small):
        out[0], out[1], out[2], out[3] = x == 0.1, x == float32(0.1), small < 300, small == -1

    assert run(k, float32(0.1), uint8(255))[:4].tolist() == [0, 1, 1, 0]


def test_round_takes_any_number_of_digits():
    def k(out, x):
        for digits in range(-3, 5):
            out[digits] = round(x, digits)
        out[6], out[7] = round(x * 1e-30, 28), round(1e300 * x, 20)

    agrees_with_python(k, 1234.56789, rtol=1e-15)


def test_math_has_logarithms_to_any_base_and_whole_number_functions():
    def k(out, x, n):
        out[0], out[1], out[2] = math.log(x, 3), math.gcd(n, -18), math.remainder(x, 2.0)
        out[3], out[4] = math.frexp(x * 1e-312)
        out[5], out[6] = math.modf(-math.inf)
        out[7], out[8] = float("inf") > x, math.nextafter(x, 0.0) < x

    agrees_with_python(k, 9.5, 12, rtol=1e-15)


COMPLEX_FUNCTIONS = "exp log log10 sqrt sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh phase".split()


@pytest.mark.parametrize("name", COMPLEX_FUNCTIONS)
def test_cmath_agrees_with_python_on_both_sides_of_each_branch_cut(name):
    parts = [-3, -0.5, -0.0, 0.0, 0.25, 2]
    z = np.array([complex(x, y) for x in parts for y in parts if x or y])
    function = getattr(cmath, name)
    np.testing.assert_allclose(mapped(function, z, dtype=complex), [function(each) for each in z], rtol=1e-14)


def test_complex_arithmetic_agrees_with_python():
    def k(out, z, w):
        out[0], out[1], out[2], out[3] = z / w, w / z, z**w, 2**z
        out[4], out[5], out[6] = (z * 1e200) / (w * 1e200), z**3, (0 * z) ** 2.5
        out[7], out[8], out[9] = cmath.rect(*cmath.polar(z)), z == w or bool(z), np.conj(z) * np.sqrt(w)

    agrees_with_python(k, 3 + 0.5j, -1 + 2j, dtype=complex, rtol=1e-14)


UNARY = "sin arccos tanh exp expm1 log1p sqrt cbrt floor rint abs sign square negative reciprocal deg2rad isnan signbit"
BINARY = "add divide floor_divide mod power minimum maximum fmin fmax arctan2 hypot copysign fmod less logical_xor"


@pytest.mark.parametrize("name", UNARY.split() + BINARY.split())
def test_numpys_scalar_functions_agree_with_numpy(name):
    function = getattr(np, name)
    inputs = [np.float32([-0.75, 0, 0.5, np.nan, 0.9]), np.float32([2, 3, np.nan, 1, -0.25])][: function.nin]
    with np.errstate(all="ignore"):
        expected = function(*inputs)
    np.testing.assert_allclose(mapped(function, *inputs, dtype=expected.dtype), expected, rtol=1e-6)


@pytest.mark.parametrize("function", [np.less, np.greater_equal, np.not_equal, np.minimum, np.maximum])
def test_numpy_orders_complex_numbers_by_their_parts(function):
    z, w = np.array([1 + 5j, 2 + 1j, 2 + 1j, 3j]), np.array([2 + 0j, 2 + 1j, 2 + 0j, -1 + 9j])
    np.testing.assert_array_equal(mapped(function, z, w, dtype=complex), function(z, w))


def test_numpys_functions_keep_small_types():
    def k(x, n):
        _a, _b, _c, _d = np.exp(x), np.floor(np.add(n, n)), np.maximum(x, 0), np.finfo(x.dtype).eps

    types = types_of(k, float32(1), int8(1))
    assert [types[name] for name in ("_a", "_b", "_c", "_d")] == [{"float32"}, {"int8"}, {"float32"}, {"float32"}]


def test_numpy_knows_the_limits_of_each_type():
    def k(out):
        out[0], out[1], out[2] = np.finfo(np.float32).max, np.finfo(np.float16).tiny, np.finfo(np.float64).eps
        out[3], out[4] = np.iinfo(np.int16).min, np.iinfo(np.uint32).max

    agrees_with_python(k)


def test_half_precision_rounds_after_each_operation():
    def k(out, a, b):
        out[0], out[1], out[2] = fp16.hadd(a, b), fp16.hfma(b, b, -b), fp16.hsqrt(a)
        out[3], out[4], out[5], out[6] = fp16.hlt(b, a), a + b, a + float32(b), int32(b)

    assert run(k, float16(4096), float16(1.5))[:7].tolist() == [4096, 0.75, 64, 1, 4096, 4097.5, 2]


def test_libdevice_functions_convert_to_the_types_in_their_names():
    def k(out, x):
        out[0], out[1], out[2] = libdevice.sqrtf(x), libdevice.rsqrt(x), libdevice.normcdf(x)
        out[3], out[4] = libdevice.sincospi(x + 0.5)
        out[5], out[6], out[7] = libdevice.umulhi(-1, 16), libdevice.float2int_ru(x + 0.1), libdevice.clzll(1)
        out[8], out[9], out[10] = libdevice.float_as_int(x), libdevice.saturatef(x), libdevice.powi(x, -3)

    expected = [np.sqrt(np.float32(2)), 2**-0.5, math.erfc(-(2**0.5)) / 2, 1, 0, 15, 3, 63, 2**30, 1, 0.125]
    np.testing.assert_allclose(run(k, 2.0, size=11), expected, rtol=1e-15)


def test_vectors_are_built_from_numbers_and_shorter_vectors():
    def k(out):
        pair = cuda.int2(1.9, 2)
        v = cuda.float32x4(0.1, pair, 4)
        out[0], out[1], out[2], out[3] = v.x, v.y, v.z, v.w

    assert run(k)[:4].tolist() == [np.float32(0.1), 1, 2, 4]


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.bool_, np.complex64])
def test_a_shuffle_moves_any_kind_of_number(dtype):
    a = (np.arange(32) % 5 - 2).astype(dtype)
    np.testing.assert_array_equal(mapped(lambda x: cuda.shfl_xor_sync(-1, x, 1), a, dtype=dtype), a[np.arange(32) ^ 1])


def test_match_all_says_whether_the_lanes_agree():
    def k(out):
        mask, agree = cuda.match_all_sync(0xFFFFFFFF, 1.5)
        _, differ = cuda.match_all_sync(mask, cuda.laneid)
        out[cuda.laneid] = mask + 100 * agree + 1000 * differ

    assert run(k, threads=4)[:4].tolist() == [115] * 4


def test_generators_are_one_jump_apart_on_the_host_and_in_a_kernel():
    def k(out, states):
        random.init_xoroshiro128p_state(states, 0, 7)
        for _ in range(5):
            random.xoroshiro128p_jump(states, 0)
        for i in range(1, len(states)):
            states[i] = states[i - 1]
            random.xoroshiro128p_jump(states, i)

    states = np.zeros(11, random.xoroshiro128p_dtype)
    agrees_with_python(k, states)
    np.testing.assert_array_equal(random.create_xoroshiro128p_states(11, 7, subsequence_start=5).copy_to_host(), states)


def rect(z):
    return cmath.rect(z.real, z.imag)


@pytest.mark.parametrize(
    "name", "exp log log10 sqrt sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh phase rect".split()
)
def test_cmath_gives_pythons_results_for_infinities_nans_and_signed_zeros(name):
    function = rect if name == "rect" else getattr(cmath, name)
    inputs, expected = [], []
    parts = [-math.inf, -2.0, -0.0, 0.0, 2.0, math.inf, math.nan]
    for z in itertools.starmap(complex, itertools.product(parts, repeat=2)):
        with contextlib.suppress(ValueError):
            expected.append(complex(function(z)))
            inputs.append(z)
    got, expected = mapped(function, np.array(inputs), dtype=complex).view(float), np.array(expected).view(float)
    np.testing.assert_allclose(got, expected, rtol=1e-14)
    has_sign = ~np.isnan(expected) & ~np.isnan(inputs).repeat(2)
    np.testing.assert_array_equal(np.signbit(got[has_sign]), np.signbit(expected[has_sign]))


def test_the_inverse_error_functions_are_accurate_in_the_centre_and_the_tails():
    p = np.array([1e-300, 1e-20, 1e-3, 0.25, 0.4999, 0.5, 0.51, 0.9, 1 - 1e-12])
    quantiles = [statistics.NormalDist().inv_cdf(each) for each in p]
    np.testing.assert_allclose(mapped(libdevice.normcdfinv, p, dtype=float), quantiles, rtol=1e-14)
    x = np.array([-1.5, -1e-200, 0, 1e-5, 0.009, 0.3])
    np.testing.assert_allclose(mapped(lambda v: libdevice.erfinv(math.erf(v)), x, dtype=float), x, rtol=1e-14)
    ends = mapped(libdevice.erfinvf, np.float32([-1, 1, 2]), dtype=np.float32)
    np.testing.assert_array_equal(ends, [-np.inf, np.inf, np.nan])


def test_libdevices_integer_functions_do_not_overflow():
    def k(out, big):
        out[0], out[1], out[2] = libdevice.hadd(big, big), libdevice.urhadd(-1, 0), libdevice.sad(3, -4, 10)
        out[3], out[4] = libdevice.mul24(0x1FFFFFF, 5), libdevice.umul24(0x1000002, 5)
        out[5] = libdevice.hiloint2double(libdevice.double2hiint(-0.1), libdevice.double2loint(-0.1))
        out[6] = (-big).bit_count()

    assert run(k, 2**31 - 1)[:7].tolist() == [2**31 - 1, -(2**31), 17, -5, 10, -0.1, 31]


def test_fmin_and_fmax_of_complex_numbers_skip_nans():
    x, y = np.array([1 + 2j, np.nan, 3, 1j]), np.array([1 + 1j, 2j, complex(0, np.nan), 2])
    for function in np.fmin, np.fmax:
        np.testing.assert_array_equal(mapped(lambda a, b: function(a, b), x, y, dtype=complex), function(x, y))


def test_ldexp_takes_an_exponent_of_any_size():
    exponents = np.int64([2**32 + 1, -(2**32) - 1, 3])
    assert mapped(lambda n: math.ldexp(1.0, n), exponents, dtype=np.float64).tolist() == [math.inf, 0, 8]
