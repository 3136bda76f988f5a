"""Promotion, rounding, overflow and casts: where a kernel differs from plain Python."""

import cmath
import math

import numpy as np

from conformance.harness import case, ints, reals
from lanewise import cuda, float32, float64, int8, int32, int64, uint8, uint32, uint64


def each(kernel, *inputs, columns, dtype):
    """One thread for each input element, one row of results for each thread."""
    out = np.zeros((len(inputs[0]), columns), dtype)
    kernel[1, len(out)](*inputs, out)
    return out


@case
def small_integers_widen_to_64_bits():
    @cuda.jit
    def k(a, b, out):
        i = cuda.grid(1)
        out[i, 0] = a[i] + a[i]
        out[i, 1] = a[i] * a[i]
        out[i, 2] = b[i] + b[i]
        out[i, 3] = b[i] - 200
        out[i, 4] = a[i] << 8
        out[i, 5] = int32(a[i] + a[i])

    return each(k, np.int32([2**31 - 1, -(2**31), 7]), np.uint8([255, 0, 128]), columns=6, dtype=np.int64)


@case
def floor_division_and_modulo_follow_python():
    @cuda.jit
    def k(a, b, out):
        i = cuda.grid(1)
        out[i, 0] = a[i] // b[i]
        out[i, 1] = a[i] % b[i]
        out[i, 2] = a[i] // 4
        out[i, 3] = a[i] % 4
        out[i, 4], out[i, 5] = divmod(a[i], b[i])

    a, b = [7, -7, 7, -7, 0, -8, 5], [2, 2, -2, -2, 3, 4, 9]
    return tuple(each(k, t(a), t(b), columns=6, dtype=np.float64) for t in (np.int32, np.int64, np.float32, np.float64))


@case
def division_by_zero_does_not_trap():
    @cuda.jit
    def k(a, b, x, out):
        i = cuda.grid(1)
        out[i, 0] = a[i] // b[i]
        out[i, 1] = a[i] % b[i]
        out[i, 2] = a[i] / b[i]
        out[i, 3] = x[i] / float32(b[i])

    return each(k, np.int64([5, -5, 0]), np.int64([0, 0, 0]), np.float32([1, -1, 0]), columns=4, dtype=np.float64)


@case
def python_float_literal_promotes_float32():
    @cuda.jit
    def k(x, n, out):
        i = cuda.grid(1)
        out[i, 0] = x[i] * 0.1
        out[i, 1] = x[i] * float32(0.1)
        out[i, 2] = x[i] / 3
        out[i, 3] = x[i] / x[0]
        out[i, 4] = x[i] * n[i]
        out[i, 5] = x[i] ** 2

    return each(k, reals(16, 1, 9), ints(16, 3, 999), columns=6, dtype=np.float64)


@case
def variable_takes_the_wider_type_where_paths_join():
    @cuda.jit
    def k(x, out):
        i = cuda.grid(1)
        total = 0
        narrow = float32(0)
        for j in range(x.size):
            total += x[j]
            narrow += x[j]
        y = 1
        if i % 2:
            y = x[i]
        out[i, 0], out[i, 1], out[i, 2] = total, narrow, y

    return each(k, reals(32, 0, 1000), columns=3, dtype=np.float64)


@case
def variable_may_change_type_in_straight_code():
    @cuda.jit
    def k(x, out):
        i = cuda.grid(1)
        v = x[i]
        v = int(v)
        out[i, 0] = x[v]
        v = v / 2
        out[i, 1] = v

    return each(k, reals(16, 0, 15), columns=2, dtype=np.float64)


@case
def unsigned_hashes_wrap():
    @cuda.jit
    def k(seed, out):
        i = cuda.grid(1)
        z = seed[i] + uint64(0x9E3779B97F4A7C15)
        z = (z ^ (z >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
        out[i, 0] = z
        h = uint32(seed[i])
        h = uint32(h * uint32(2654435761))
        out[i, 1] = uint32(h << uint32(13)) | (h >> uint32(19))
        out[i, 2] = uint32(~h)

    return each(k, np.uint64([0, 1, 2**63, 2**64 - 1]), columns=3, dtype=np.uint64)


@case
def signed_meets_unsigned():
    @cuda.jit
    def k(u, w, s, out):
        i = cuda.grid(1)
        out[i, 0] = u[i] + s[i]
        out[i, 1] = w[i] + s[i]
        out[i, 2] = w[i] - w[0]
        out[i, 3] = s[i] < w[i]
        out[i, 4] = s[i] < u[i]

    return each(
        k, np.uint64([1, 2**40, 0]), np.uint32([9, 2**32 - 1, 3]), np.int64([-2, 5, -1]), columns=5, dtype=np.float64
    )


@case
def casts_truncate_toward_zero():
    @cuda.jit
    def k(x, n, out):
        i = cuda.grid(1)
        out[i, 0] = int(x[i])
        out[i, 1] = np.int32(x[i])
        out[i, 2] = int8(n[i])
        out[i, 3] = uint8(n[i])
        out[i, 4] = x[i]
        out[i, 5] = bool(x[i])

    return each(
        k, np.float64([2.9, -2.9, 0.5, 0.0, 1e6]), np.int64([127, 128, -1, 256, 1000]), columns=6, dtype=np.int64
    )


@case
def float_to_integer_saturates():
    @cuda.jit
    def k(x, out):
        i = cuda.grid(1)
        out[i, 0] = int32(x[i])
        out[i, 1] = int64(x[i])
        out[i, 2] = uint32(x[i])

    return each(k, np.float32([1e30, -1e30, np.inf, -np.inf, -5.5]), columns=3, dtype=np.int64)


@case
def rounding():
    @cuda.jit
    def k(x, out):
        i = cuda.grid(1)
        out[i, 0] = round(x[i])
        out[i, 1] = math.floor(x[i])
        out[i, 2] = math.ceil(x[i])
        out[i, 3] = math.trunc(x[i])
        out[i, 4] = round(x[i], 1)

    return each(k, np.float64([0.5, 1.5, 2.5, -0.5, -1.5, 2.75, -3.25]), columns=5, dtype=np.float64)


@case
def min_max_abs_and_nan():
    @cuda.jit
    def k(a, b, out):
        i = cuda.grid(1)
        out[i, 0] = min(a[i], b[i])
        out[i, 1] = max(a[i], b[i])
        out[i, 2] = max(a[i], 0, b[i])
        out[i, 3] = abs(a[i])
        out[i, 4] = a[i] != b[i]
        out[i, 5] = math.isnan(a[i]) + 2 * math.isinf(a[i]) + 4 * math.isfinite(a[i])

    nan, inf = np.nan, np.inf
    return each(k, np.float32([nan, 1, -3, -inf, nan]), np.float32([1, nan, -2, 4, nan]), columns=6, dtype=np.float64)


@case(rtol=1e-14)
def powers():
    @cuda.jit
    def k(n, x, out):
        i = cuda.grid(1)
        out[i, 0] = n[i] ** 2
        out[i, 1] = 2 ** abs(n[i])
        out[i, 2] = x[i] ** n[i]
        out[i, 3] = x[i] ** 0.5
        out[i, 4] = x[i] ** -2
        out[i, 5] = (-1) ** abs(n[i])

    return each(k, np.int64([0, 3, -2, 10]), np.float64([2, 0.5, 3, 1.1]), columns=6, dtype=np.float64)


@case
def booleans_count_as_integers():
    @cuda.jit
    def k(p, q, out):
        i = cuda.grid(1)
        out[i, 0] = p[i] + q[i]
        out[i, 1] = p[i] & q[i]
        out[i, 2] = p[i] ^ q[i]
        out[i, 3] = not p[i]
        out[i, 4] = 3 * p[i] - q[i]
        out[i, 5] = ~p[i]

    return each(k, np.array([0, 0, 1, 1], bool), np.array([0, 1, 0, 1], bool), columns=6, dtype=np.int64)


@case
def bit_intrinsics():
    @cuda.jit
    def k(a, out):
        i = cuda.grid(1)
        out[i, 0] = cuda.popc(a[i])
        out[i, 1] = cuda.clz(a[i])
        out[i, 2] = cuda.ffs(a[i])
        out[i, 3] = cuda.brev(a[i])
        out[i, 4] = cuda.selp(a[i] > 5, 10, 20)

    return tuple(each(k, t([0, 1, 0xF0, 2**31]), columns=5, dtype=np.uint64) for t in (np.uint32, np.uint64))


def math_functions(dtype):
    @cuda.jit
    def k(x, out):
        i = cuda.grid(1)
        v = x[i]
        r = out[i]
        r[0], r[1], r[2], r[3] = math.sin(v), math.cos(v), math.tan(v), math.tanh(v)
        r[4], r[5], r[6], r[7] = math.exp(v), math.expm1(v), math.log(v), math.log1p(v)
        r[8], r[9], r[10], r[11] = math.log2(v), math.log10(v), math.sqrt(v), math.pow(v, v)
        r[12], r[13], r[14], r[15] = math.asin(v), math.acos(v), math.atan(v), math.atan2(v, x[0])
        r[16], r[17], r[18], r[19] = math.sinh(v), math.cosh(v), math.asinh(v), math.atanh(v)
        r[20], r[21], r[22], r[23] = math.erf(v), math.erfc(v), math.gamma(v), math.lgamma(v)
        r[24], r[25], r[26], r[27] = math.hypot(v, x[0]), math.fmod(v, x[0]), math.copysign(v, -v), math.fabs(-v)
        r[28], r[29], r[30], r[31] = math.degrees(v), math.radians(v), cuda.fma(v, v, v), cuda.cbrt(v)

    return each(k, reals(32, 0.05, 0.9, dtype), columns=32, dtype=dtype)


@case(rtol=2e-6)
def math_in_float32():
    return math_functions(np.float32)


@case(rtol=4e-15)
def math_in_float64():
    return math_functions(np.float64)


@case
def math_with_two_results():
    @cuda.jit
    def k(x, out):
        i = cuda.grid(1)
        out[i, 0], out[i, 1] = math.frexp(x[i])
        out[i, 2], out[i, 3] = math.modf(x[i])
        out[i, 4] = math.ldexp(x[i], 3)

    return each(k, np.float64([0, 1, -6.25, 1e-310]), columns=5, dtype=np.float64)


@case(rtol=1e-13)
def complex_numbers():
    @cuda.jit
    def k(z, out):
        i = cuda.grid(1)
        w = complex(z[i].imag, -z[i].real)
        out[i, 0] = z[i] * w + 1j
        out[i, 1] = z[i] / (w + 2)
        out[i, 2] = z[i].conjugate() * abs(z[i])
        out[i, 3] = cmath.exp(z[i])
        out[i, 4] = z[i] ** 2

    return each(
        k, reals(8, -2, 2, np.float64) + 1j * reals(8, -2, 2, np.float64, seed=2), columns=5, dtype=np.complex128
    )


@case
def half_precision():
    @cuda.jit
    def k(a, b, out):
        i = cuda.grid(1)
        out[i, 0] = a[i] + b[i]
        out[i, 1] = a[i] * b[i]
        out[i, 2] = float32(a[i]) * float32(b[i])

    return each(k, reals(16, -9, 9, np.float16), reals(16, -9, 9, np.float16, seed=2), columns=3, dtype=np.float32)


@case
def scalar_arguments_keep_their_type():
    @cuda.jit
    def k(a, b, out):
        out[0] = a * b

    pairs = [(3, 0.1), (np.float32(3), np.float32(0.1)), (np.int8(100), np.int8(100)), (True, 2.5), (2**40, 4)]
    out = np.zeros((len(pairs), 1))
    for row, (a, b) in zip(out, pairs):
        k[1, 1](a, b, row)
    return out


@case
def a_float_reinterpreted_as_bits():
    @cuda.jit
    def k(x, out):
        i = cuda.grid(1)
        out[i, 0] = float32(x[i]).view(np.int32)
        out[i, 1] = float64(x[i]).view(np.int64)

    return each(k, np.float32([1, -2.5, 0]), columns=2, dtype=np.int64)
