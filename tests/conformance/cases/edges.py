"""Operands at which C, LLVM and the hardware each have an answer of their own."""

import math

import numpy as np

from conformance.harness import case
from lanewise import cuda, float32, int8, int16, int32, int64, uint16, uint32, uint64

FULL = 0xFFFFFFFF
nan, inf = math.nan, math.inf


def pairs(kernel, left, right, columns, dtype):
    """One thread and one row of results for each pair of a left and a right operand."""
    a, b = (np.ascontiguousarray(grid).ravel() for grid in np.meshgrid(left, right, indexing="ij"))
    out = np.zeros((len(a), columns), dtype)
    kernel[1, len(a)](a, b, out)
    return out


def to_every_integer(values):
    @cuda.jit
    def k(x, out):
        i = cuda.grid(1)
        # Not uint8: numba-cuda then widens all 16 bits of the conversion, so that uint8(300.0) is 300.
        out[i, 0], out[i, 1], out[i, 2] = int8(x[i]), int16(x[i]), uint16(x[i])
        out[i, 3], out[i, 4], out[i, 5], out[i, 6] = int32(x[i]), uint32(x[i]), int64(x[i]), int64(uint64(x[i]))

    out = np.zeros((len(values), 7), np.int64)
    k[1, len(values)](values, out)
    return out


OUT_OF_RANGE = [-1.5, 127.5, 200.7, 300, -200, 40_000, -40_000, 70_001, 3e9, -3e9, 5e9, 1e19, -1e19, 1e30, inf, -inf]


@case
def floats_that_are_too_large_for_an_integer():
    return to_every_integer(np.float32(OUT_OF_RANGE)), to_every_integer(np.float64(OUT_OF_RANGE))


@case
def nan_as_an_integer():
    return to_every_integer(np.float32([nan, -nan])), to_every_integer(np.float64([nan, -nan]))


@case
def float16_as_an_integer():
    return to_every_integer(np.float16([0.5, 1.5, 2.5, -2.75, 127.5, 200.75, 300, -200, 40_000, inf, -inf, nan]))


@case
def floats_stored_in_narrow_arrays():
    @cuda.jit
    def k(x, out):
        out[cuda.grid(1)] = x[cuda.grid(1)]

    outs = [np.zeros(len(OUT_OF_RANGE), dtype) for dtype in (np.int8, np.uint8, np.int16, np.uint16)]
    for out in outs:
        k[1, len(out)](np.float32(OUT_OF_RANGE), out)
    return tuple(outs)


@case
def shifts_by_the_width_and_more():
    @cuda.jit
    def k(a, b, out):
        i = cuda.grid(1)
        out[i, 0], out[i, 1] = a[i] << b[i], a[i] >> b[i]

    counts = [0, 31, 32, 33, 63, 64, 65, 200, -1]
    return tuple(
        pairs(k, np.int64([1, -5, 2**31 - 1]).astype(t), np.int64(counts).astype(t), 2, wide)
        for t, wide in ((np.int32, np.int64), (np.int64, np.int64), (np.uint32, np.uint64), (np.uint64, np.uint64))
    )


@case
def integer_division_of_the_smallest_value():
    @cuda.jit
    def k(a, b, out):
        i = cuda.grid(1)
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = a[i] // b[i], a[i] % b[i], abs(a[i]), -a[i]

    def run(t):
        low, high = np.iinfo(t).min, np.iinfo(t).max
        return pairs(k, t([low, high, -1]), t([-1, 0, 2, low, high]), 4, np.int64)

    return run(np.int8), run(np.int32), run(np.int64)


@case
def integer_powers_that_overflow_or_are_negative():
    @cuda.jit
    def k(a, b, out):
        i = cuda.grid(1)
        out[i, 0] = a[i] ** b[i]

    bases, exponents = [0, 1, -1, 2, -2, 3, 10], [0, 1, -1, -2, -3, 31, 40, 63, 64, 65]
    return tuple(pairs(k, t(bases), t(exponents), 1, np.int64) for t in (np.int32, np.int64))


@case(rtol=1e-5)
def floats_to_integer_powers():
    @cuda.jit
    def k(a, b, out):
        i = cuda.grid(1)
        out[i, 0] = a[i] ** b[i]

    bases, exponents = [0.0, -0.0, 1.0, -1.0, -2.0, 0.5, inf, -inf, nan], [0, 1, -1, 2, -3, 100, 2000, 70_001]
    return tuple(
        pairs(k, t(bases), n(exponents), 1, np.float64) for t in (np.float32, np.float64) for n in (np.int32, np.int64)
    )


@case
def atomic_extremes_with_nan():
    @cuda.jit
    def k(a, b, out):
        i = cuda.grid(1)
        for column in range(4):
            out[i, column] = a[i]
        out[i, 4] = cuda.atomic.min(out, (i, 0), b[i])
        out[i, 5] = cuda.atomic.max(out, (i, 1), b[i])
        out[i, 6] = cuda.atomic.nanmin(out, (i, 2), b[i])
        out[i, 7] = cuda.atomic.nanmax(out, (i, 3), b[i])

    values = [nan, -inf, 1.0, 2.0]
    return tuple(pairs(k, t(values), t(values), 8, t) for t in (np.float32, np.float64))


@case
def atomic_counters_at_their_limit():
    @cuda.jit
    def k(a, b, out):
        i = cuda.grid(1)
        out[i, 0], out[i, 1] = a[i], a[i]
        out[i, 2] = cuda.atomic.inc(out, (i, 0), b[i])
        out[i, 3] = cuda.atomic.dec(out, (i, 1), b[i])

    return tuple(pairs(k, t([0, 4, 5, 6, FULL]), t([0, 5, FULL]), 4, t) for t in (np.uint32, np.uint64))


@case
def shuffles_from_outside_the_warp():
    @cuda.jit
    def k(distances, out):
        lane, row = cuda.threadIdx.x, cuda.blockIdx.x
        value, distance = float32(lane), distances[row]
        out[row, 0, lane] = cuda.shfl_sync(FULL, value, distance)
        out[row, 1, lane] = cuda.shfl_up_sync(FULL, value, distance)
        out[row, 2, lane] = cuda.shfl_down_sync(FULL, value, distance)
        out[row, 3, lane] = cuda.shfl_xor_sync(FULL, value, distance)

    distances = np.int32([0, 31, 32, 33, 40, 64, -1, -33])
    out = np.zeros((len(distances), 4, 32), np.float32)
    k[len(distances), 32](distances, out)
    return out


@case
def bit_intrinsics_of_narrow_and_negative_integers():
    @cuda.jit
    def k(a, out):
        i = cuda.grid(1)
        out[i, 0], out[i, 1] = cuda.popc(a[i]), cuda.clz(a[i])

    def run(t):
        out = np.zeros((4, 2), np.int64)
        k[1, 4](np.int64([0, 1, -1, 96]).astype(t), out)
        return out

    return tuple(run(t) for t in (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.int64))


@case
def rounding_of_what_no_integer_holds():
    @cuda.jit
    def k(x, out):
        i = cuda.grid(1)
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = round(x[i]), math.floor(x[i]), math.ceil(x[i]), math.trunc(x[i])

    def run(t):
        out = np.zeros((5, 4))
        k[1, 5](t([1e30, -1e30, inf, -inf, nan]), out)
        return out

    return run(np.float32), run(np.float64)


@case
def signed_and_unsigned_extremes_meet():
    @cuda.jit
    def k(a, b, out):
        i = cuda.grid(1)
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = a[i] < b[i], a[i] == b[i], min(a[i], b[i]), a[i] + b[i]
        out[i, 4], out[i, 5], out[i, 6], out[i, 7] = a[i] * b[i], a[i] // b[i], a[i] % b[i], a[i] & b[i]

    return tuple(
        pairs(
            k,
            s([np.iinfo(s).min, -7, 0, np.iinfo(s).max]),
            u([0, 3, np.iinfo(u).max // 2 + 1, np.iinfo(u).max]),
            8,
            np.float64,
        )
        for s, u in ((np.int32, np.uint32), (np.int64, np.uint64), (np.int64, np.uint32), (np.int32, np.uint64))
    )


@case(rtol=1e-6)
def library_functions_outside_their_domain():
    @cuda.jit
    def k(a, b, out):
        i = cuda.grid(1)
        x, y, r = a[i], b[i], out[i]
        r[0], r[1], r[2], r[3] = math.fmod(x, y), math.remainder(x, y), math.atan2(x, y), math.hypot(x, y)
        r[4], r[5], r[6], r[7] = x**y, math.log(x), math.sqrt(x), math.asin(x)
        r[8], r[9] = math.frexp(x)
        r[10], r[11] = math.modf(x)
        r[12], r[13], r[14], r[15] = math.exp(x), math.tanh(x), math.gamma(x), math.erf(x)

    values = [0.0, -1.0, 0.5, -2.5, 1e30, inf, -inf, nan]
    return tuple(pairs(k, t(values), t(values), 16, np.float64) for t in (np.float32, np.float64))


@case
def rounding_to_digits():
    @cuda.jit
    def k(a, b, out):
        i = cuda.grid(1)
        out[i, 0] = round(a[i], b[i])

    # numba-cuda goes through an int64, so it has no sane answer where the digits kept do not fit in one.
    values, digits = [0.125, -2.675, 1250.0, inf, nan], np.int64([-2, 0, 2, 10, 400])
    return pairs(k, np.float32(values), digits, 1, np.float64), pairs(k, np.float64(values), digits, 1, np.float64)


@case(rtol=1e-12)
def complex_zeros_and_infinities():
    @cuda.jit
    def k(a, b, out):
        i = cuda.grid(1)
        quotient, product = a[i] / b[i], a[i] * b[i]
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = quotient.real, quotient.imag, product.real, product.imag
        out[i, 4], out[i, 5] = abs(a[i]), a[i] == b[i]

    values = np.complex128([2, 1 - 3j, 1e150j, complex(inf, 1), complex(nan, 0)])
    return pairs(k, np.append(values, 0), values, 6, np.float64)


@case
def slices_and_ranges_past_their_ends():
    @cuda.jit
    def k(a, b, out):
        i = cuda.grid(1)
        out[i, 0], out[i, 1] = len(out[0, a[i] : b[i]]), len(out[0, a[i] : b[i] : -2])
        for j in range(a[i], b[i], 3):
            out[i, 2] += j
        for j in range(a[i], b[i], -4):
            out[i, 3] += j
        if b[i] != 0:
            out[i, 4] = len(out[0, a[i] :: b[i]])

    bounds = np.int64([-9, -5, -1, 0, 2, 5, 9])
    return pairs(k, bounds, bounds, 5, np.int64)
