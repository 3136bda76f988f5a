"""NVIDIA's libdevice for kernels. A name says its types: `sinf` takes a float32, `sin` a float64."""
# `make reference` writes this file with tools/write_declarations.py. Edit that.
# mypy: disable-error-code="empty-body"

from lanewise._intrinsic import in_kernels, missing_from

globals()["__getattr__"] = missing_from("cuda.libdevice")  # Type checkers, which do not see this, catch a wrong name.


@in_kernels
def abs(x: int) -> int:
    """The magnitude: (int32) -> int32."""


@in_kernels
def acos(x: float) -> float:
    """The inverse cosine: (float64) -> float64."""


@in_kernels
def acosf(x: float) -> float:
    """The inverse cosine: (float32) -> float32."""


@in_kernels
def acosh(x: float) -> float:
    """The inverse hyperbolic cosine: (float64) -> float64."""


@in_kernels
def acoshf(x: float) -> float:
    """The inverse hyperbolic cosine: (float32) -> float32."""


@in_kernels
def asin(x: float) -> float:
    """The inverse sine: (float64) -> float64."""


@in_kernels
def asinf(x: float) -> float:
    """The inverse sine: (float32) -> float32."""


@in_kernels
def asinh(x: float) -> float:
    """The inverse hyperbolic sine: (float64) -> float64."""


@in_kernels
def asinhf(x: float) -> float:
    """The inverse hyperbolic sine: (float32) -> float32."""


@in_kernels
def atan(x: float) -> float:
    """The inverse tangent: (float64) -> float64."""


@in_kernels
def atan2(x: float, y: float) -> float:
    """The angle of the point `(y, x)`: (float64, float64) -> float64."""


@in_kernels
def atan2f(x: float, y: float) -> float:
    """The angle of the point `(y, x)`: (float32, float32) -> float32."""


@in_kernels
def atanf(x: float) -> float:
    """The inverse tangent: (float32) -> float32."""


@in_kernels
def atanh(x: float) -> float:
    """The inverse hyperbolic tangent: (float64) -> float64."""


@in_kernels
def atanhf(x: float) -> float:
    """The inverse hyperbolic tangent: (float32) -> float32."""


@in_kernels
def brev(x: int) -> int:
    """The bits in reverse order: (int32) -> int32."""


@in_kernels
def brevll(x: int) -> int:
    """The bits in reverse order: (int64) -> int64."""


@in_kernels
def cbrt(x: float) -> float:
    """The cube root: (float64) -> float64."""


@in_kernels
def cbrtf(x: float) -> float:
    """The cube root: (float32) -> float32."""


@in_kernels
def ceil(x: float) -> float:
    """The whole number at or above: (float64) -> float64."""


@in_kernels
def ceilf(x: float) -> float:
    """The whole number at or above: (float32) -> float32."""


@in_kernels
def clz(x: int) -> int:
    """The number of zero bits above the highest one: (int32) -> int32."""


@in_kernels
def clzll(x: int) -> int:
    """The number of zero bits above the highest one: (int64) -> int32."""


@in_kernels
def copysign(x: float, y: float) -> float:
    """`x` with the sign of `y`: (float64, float64) -> float64."""


@in_kernels
def copysignf(x: float, y: float) -> float:
    """`x` with the sign of `y`: (float32, float32) -> float32."""


@in_kernels
def cos(x: float) -> float:
    """The cosine: (float64) -> float64."""


@in_kernels
def cosf(x: float) -> float:
    """The cosine: (float32) -> float32."""


@in_kernels
def cosh(x: float) -> float:
    """The hyperbolic cosine: (float64) -> float64."""


@in_kernels
def coshf(x: float) -> float:
    """The hyperbolic cosine: (float32) -> float32."""


@in_kernels
def cospi(x: float) -> float:
    """`cos(pi * x)`: (float64) -> float64."""


@in_kernels
def cospif(x: float) -> float:
    """`cos(pi * x)`: (float32) -> float32."""


@in_kernels
def dadd_rn(x: float, y: float) -> float:
    """`x + y`, rounded to the nearest: (float64, float64) -> float64."""


@in_kernels
def ddiv_rn(x: float, y: float) -> float:
    """`x / y`, rounded to the nearest: (float64, float64) -> float64."""


@in_kernels
def dmul_rn(x: float, y: float) -> float:
    """`x * y`, rounded to the nearest: (float64, float64) -> float64."""


@in_kernels
def double2float_rn(x: float) -> float:
    """The number as another type, rounded to the nearest: (float64) -> float32."""


@in_kernels
def double2hiint(x: float) -> int:
    """The high word of the bits: (float64) -> int32."""


@in_kernels
def double2int_rd(x: float) -> int:
    """The number as another type, rounded down: (float64) -> int32."""


@in_kernels
def double2int_rn(x: float) -> int:
    """The number as another type, rounded to the nearest: (float64) -> int32."""


@in_kernels
def double2int_ru(x: float) -> int:
    """The number as another type, rounded up: (float64) -> int32."""


@in_kernels
def double2int_rz(x: float) -> int:
    """The number as another type, rounded towards 0: (float64) -> int32."""


@in_kernels
def double2ll_rd(x: float) -> int:
    """The number as another type, rounded down: (float64) -> int64."""


@in_kernels
def double2ll_rn(x: float) -> int:
    """The number as another type, rounded to the nearest: (float64) -> int64."""


@in_kernels
def double2ll_ru(x: float) -> int:
    """The number as another type, rounded up: (float64) -> int64."""


@in_kernels
def double2ll_rz(x: float) -> int:
    """The number as another type, rounded towards 0: (float64) -> int64."""


@in_kernels
def double2loint(x: float) -> int:
    """The low word of the bits: (float64) -> int32."""


@in_kernels
def double2uint_rd(x: float) -> int:
    """The number as another type, rounded down: (float64) -> int32."""


@in_kernels
def double2uint_rn(x: float) -> int:
    """The number as another type, rounded to the nearest: (float64) -> int32."""


@in_kernels
def double2uint_ru(x: float) -> int:
    """The number as another type, rounded up: (float64) -> int32."""


@in_kernels
def double2uint_rz(x: float) -> int:
    """The number as another type, rounded towards 0: (float64) -> int32."""


@in_kernels
def double2ull_rd(x: float) -> int:
    """The number as another type, rounded down: (float64) -> int64."""


@in_kernels
def double2ull_rn(x: float) -> int:
    """The number as another type, rounded to the nearest: (float64) -> int64."""


@in_kernels
def double2ull_ru(x: float) -> int:
    """The number as another type, rounded up: (float64) -> int64."""


@in_kernels
def double2ull_rz(x: float) -> int:
    """The number as another type, rounded towards 0: (float64) -> int64."""


@in_kernels
def double_as_longlong(x: float) -> int:
    """The same bits as another type: (float64) -> int64."""


@in_kernels
def drcp_rn(x: float) -> float:
    """`1 / x`, rounded to the nearest: (float64) -> float64."""


@in_kernels
def dsqrt_rn(x: float) -> float:
    """The square root, rounded to the nearest: (float64) -> float64."""


@in_kernels
def erf(x: float) -> float:
    """The error function: (float64) -> float64."""


@in_kernels
def erfc(x: float) -> float:
    """`1 - erf(x)`: (float64) -> float64."""


@in_kernels
def erfcf(x: float) -> float:
    """`1 - erf(x)`: (float32) -> float32."""


@in_kernels
def erfcinv(x: float) -> float:
    """The inverse of `erfc`: (float64) -> float64."""


@in_kernels
def erfcinvf(x: float) -> float:
    """The inverse of `erfc`: (float32) -> float32."""


@in_kernels
def erff(x: float) -> float:
    """The error function: (float32) -> float32."""


@in_kernels
def erfinv(x: float) -> float:
    """The inverse of `erf`: (float64) -> float64."""


@in_kernels
def erfinvf(x: float) -> float:
    """The inverse of `erf`: (float32) -> float32."""


@in_kernels
def exp(x: float) -> float:
    """`e ** x`: (float64) -> float64."""


@in_kernels
def exp10(x: float) -> float:
    """`10 ** x`: (float64) -> float64."""


@in_kernels
def exp10f(x: float) -> float:
    """`10 ** x`: (float32) -> float32."""


@in_kernels
def exp2(x: float) -> float:
    """`2 ** x`: (float64) -> float64."""


@in_kernels
def exp2f(x: float) -> float:
    """`2 ** x`: (float32) -> float32."""


@in_kernels
def expf(x: float) -> float:
    """`e ** x`: (float32) -> float32."""


@in_kernels
def expm1(x: float) -> float:
    """`exp(x) - 1`, accurate near 0: (float64) -> float64."""


@in_kernels
def expm1f(x: float) -> float:
    """`exp(x) - 1`, accurate near 0: (float32) -> float32."""


@in_kernels
def fabs(x: float) -> float:
    """The magnitude: (float64) -> float64."""


@in_kernels
def fabsf(x: float) -> float:
    """The magnitude: (float32) -> float32."""


@in_kernels
def fadd_rn(x: float, y: float) -> float:
    """`x + y`, rounded to the nearest: (float32, float32) -> float32."""


@in_kernels
def fast_cosf(x: float) -> float:
    """The cosine: (float32) -> float32."""


@in_kernels
def fast_exp10f(x: float) -> float:
    """`10 ** x`: (float32) -> float32."""


@in_kernels
def fast_expf(x: float) -> float:
    """`e ** x`: (float32) -> float32."""


@in_kernels
def fast_fdividef(x: float, y: float) -> float:
    """`x / y`: (float32, float32) -> float32."""


@in_kernels
def fast_log10f(x: float) -> float:
    """The logarithm to base 10: (float32) -> float32."""


@in_kernels
def fast_log2f(x: float) -> float:
    """The logarithm to base 2: (float32) -> float32."""


@in_kernels
def fast_logf(x: float) -> float:
    """The natural logarithm: (float32) -> float32."""


@in_kernels
def fast_powf(x: float, y: float) -> float:
    """`x ** y`: (float32, float32) -> float32."""


@in_kernels
def fast_sincosf(x: float) -> tuple[float, float]:
    """The sine and the cosine: (float32) -> (float32, float32)."""


@in_kernels
def fast_sinf(x: float) -> float:
    """The sine: (float32) -> float32."""


@in_kernels
def fast_tanf(x: float) -> float:
    """The tangent: (float32) -> float32."""


@in_kernels
def fdim(x: float, y: float) -> float:
    """`max(x - y, 0)`: (float64, float64) -> float64."""


@in_kernels
def fdimf(x: float, y: float) -> float:
    """`max(x - y, 0)`: (float32, float32) -> float32."""


@in_kernels
def fdiv_rn(x: float, y: float) -> float:
    """`x / y`, rounded to the nearest: (float32, float32) -> float32."""


@in_kernels
def ffs(x: int) -> int:
    """The position of the lowest bit that is set, from 1: (int32) -> int32."""


@in_kernels
def ffsll(x: int) -> int:
    """The position of the lowest bit that is set, from 1: (int64) -> int32."""


@in_kernels
def finitef(x: float) -> int:
    """Nonzero for a finite number: (float32) -> int32."""


@in_kernels
def float2int_rd(x: float) -> int:
    """The number as another type, rounded down: (float32) -> int32."""


@in_kernels
def float2int_rn(x: float) -> int:
    """The number as another type, rounded to the nearest: (float32) -> int32."""


@in_kernels
def float2int_ru(x: float) -> int:
    """The number as another type, rounded up: (float32) -> int32."""


@in_kernels
def float2int_rz(x: float) -> int:
    """The number as another type, rounded towards 0: (float32) -> int32."""


@in_kernels
def float2ll_rd(x: float) -> int:
    """The number as another type, rounded down: (float32) -> int64."""


@in_kernels
def float2ll_rn(x: float) -> int:
    """The number as another type, rounded to the nearest: (float32) -> int64."""


@in_kernels
def float2ll_ru(x: float) -> int:
    """The number as another type, rounded up: (float32) -> int64."""


@in_kernels
def float2ll_rz(x: float) -> int:
    """The number as another type, rounded towards 0: (float32) -> int64."""


@in_kernels
def float2uint_rd(x: float) -> int:
    """The number as another type, rounded down: (float32) -> int32."""


@in_kernels
def float2uint_rn(x: float) -> int:
    """The number as another type, rounded to the nearest: (float32) -> int32."""


@in_kernels
def float2uint_ru(x: float) -> int:
    """The number as another type, rounded up: (float32) -> int32."""


@in_kernels
def float2uint_rz(x: float) -> int:
    """The number as another type, rounded towards 0: (float32) -> int32."""


@in_kernels
def float2ull_rd(x: float) -> int:
    """The number as another type, rounded down: (float32) -> int64."""


@in_kernels
def float2ull_rn(x: float) -> int:
    """The number as another type, rounded to the nearest: (float32) -> int64."""


@in_kernels
def float2ull_ru(x: float) -> int:
    """The number as another type, rounded up: (float32) -> int64."""


@in_kernels
def float2ull_rz(x: float) -> int:
    """The number as another type, rounded towards 0: (float32) -> int64."""


@in_kernels
def float_as_int(x: float) -> int:
    """The same bits as another type: (float32) -> int32."""


@in_kernels
def floor(x: float) -> float:
    """The whole number at or below: (float64) -> float64."""


@in_kernels
def floorf(x: float) -> float:
    """The whole number at or below: (float32) -> float32."""


@in_kernels
def fma(x: float, y: float, z: float) -> float:
    """`x * y + z`, rounded once: (float64, float64, float64) -> float64."""


@in_kernels
def fma_rn(x: float, y: float, z: float) -> float:
    """`x * y + z`, rounded once, to the nearest: (float64, float64, float64) -> float64."""


@in_kernels
def fmaf(x: float, y: float, z: float) -> float:
    """`x * y + z`, rounded once: (float32, float32, float32) -> float32."""


@in_kernels
def fmaf_rn(x: float, y: float, z: float) -> float:
    """`x * y + z`, rounded once, to the nearest: (float32, float32, float32) -> float32."""


@in_kernels
def fmax(x: float, y: float) -> float:
    """The larger: (float64, float64) -> float64."""


@in_kernels
def fmaxf(x: float, y: float) -> float:
    """The larger: (float32, float32) -> float32."""


@in_kernels
def fmin(x: float, y: float) -> float:
    """The smaller: (float64, float64) -> float64."""


@in_kernels
def fminf(x: float, y: float) -> float:
    """The smaller: (float32, float32) -> float32."""


@in_kernels
def fmod(x: float, y: float) -> float:
    """What is left of `x / y` if the quotient is truncated: (float64, float64) -> float64."""


@in_kernels
def fmodf(x: float, y: float) -> float:
    """What is left of `x / y` if the quotient is truncated: (float32, float32) -> float32."""


@in_kernels
def fmul_rn(x: float, y: float) -> float:
    """`x * y`, rounded to the nearest: (float32, float32) -> float32."""


@in_kernels
def frcp_rn(x: float) -> float:
    """`1 / x`, rounded to the nearest: (float32) -> float32."""


@in_kernels
def frexp(x: float) -> tuple[float, int]:
    """The mantissa and the binary exponent: (float64) -> (float64, int32)."""


@in_kernels
def frexpf(x: float) -> tuple[float, int]:
    """The mantissa and the binary exponent: (float32) -> (float32, int32)."""


@in_kernels
def fsqrt_rn(x: float) -> float:
    """The square root, rounded to the nearest: (float32) -> float32."""


@in_kernels
def fsub_rn(x: float, y: float) -> float:
    """`x - y`, rounded to the nearest: (float32, float32) -> float32."""


@in_kernels
def hadd(x: int, y: int) -> int:
    """The mean, rounded down: (int32, int32) -> int32."""


@in_kernels
def hiloint2double(x: int, y: int) -> float:
    """The float whose high and low words are `x` and `y`: (int32, int32) -> float64."""


@in_kernels
def hypot(x: float, y: float) -> float:
    """The length of the vector `(x, y)`: (float64, float64) -> float64."""


@in_kernels
def hypotf(x: float, y: float) -> float:
    """The length of the vector `(x, y)`: (float32, float32) -> float32."""


@in_kernels
def int2double_rn(x: int) -> float:
    """The number as another type, rounded to the nearest: (int32) -> float64."""


@in_kernels
def int2float_rn(x: int) -> float:
    """The number as another type, rounded to the nearest: (int32) -> float32."""


@in_kernels
def int_as_float(x: int) -> float:
    """The same bits as another type: (int32) -> float32."""


@in_kernels
def isfinited(x: float) -> int:
    """Nonzero for a finite number: (float64) -> int32."""


@in_kernels
def isinfd(x: float) -> int:
    """Nonzero for an infinity: (float64) -> int32."""


@in_kernels
def isinff(x: float) -> int:
    """Nonzero for an infinity: (float32) -> int32."""


@in_kernels
def isnand(x: float) -> int:
    """Nonzero for a NaN: (float64) -> int32."""


@in_kernels
def isnanf(x: float) -> int:
    """Nonzero for a NaN: (float32) -> int32."""


@in_kernels
def j0(x: float) -> float:
    """The Bessel function of the first kind and order 0: (float64) -> float64."""


@in_kernels
def j0f(x: float) -> float:
    """The Bessel function of the first kind and order 0: (float32) -> float32."""


@in_kernels
def j1(x: float) -> float:
    """The Bessel function of the first kind and order 1: (float64) -> float64."""


@in_kernels
def j1f(x: float) -> float:
    """The Bessel function of the first kind and order 1: (float32) -> float32."""


@in_kernels
def ldexp(x: float, y: int) -> float:
    """`x * 2 ** y`: (float64, int32) -> float64."""


@in_kernels
def ldexpf(x: float, y: int) -> float:
    """`x * 2 ** y`: (float32, int32) -> float32."""


@in_kernels
def lgamma(x: float) -> float:
    """The logarithm of the gamma function's magnitude: (float64) -> float64."""


@in_kernels
def lgammaf(x: float) -> float:
    """The logarithm of the gamma function's magnitude: (float32) -> float32."""


@in_kernels
def ll2double_rn(x: int) -> float:
    """The number as another type, rounded to the nearest: (int64) -> float64."""


@in_kernels
def ll2float_rn(x: int) -> float:
    """The number as another type, rounded to the nearest: (int64) -> float32."""


@in_kernels
def llabs(x: int) -> int:
    """The magnitude: (int64) -> int64."""


@in_kernels
def llmax(x: int, y: int) -> int:
    """The larger: (int64, int64) -> int64."""


@in_kernels
def llmin(x: int, y: int) -> int:
    """The smaller: (int64, int64) -> int64."""


@in_kernels
def llrint(x: float) -> int:
    """The nearest whole number, with ties to even: (float64) -> int64."""


@in_kernels
def llrintf(x: float) -> int:
    """The nearest whole number, with ties to even: (float32) -> int64."""


@in_kernels
def llround(x: float) -> int:
    """The nearest whole number, with ties away from 0: (float64) -> int64."""


@in_kernels
def llroundf(x: float) -> int:
    """The nearest whole number, with ties away from 0: (float32) -> int64."""


@in_kernels
def log(x: float) -> float:
    """The natural logarithm: (float64) -> float64."""


@in_kernels
def log10(x: float) -> float:
    """The logarithm to base 10: (float64) -> float64."""


@in_kernels
def log10f(x: float) -> float:
    """The logarithm to base 10: (float32) -> float32."""


@in_kernels
def log1p(x: float) -> float:
    """`log(1 + x)`, accurate near 0: (float64) -> float64."""


@in_kernels
def log1pf(x: float) -> float:
    """`log(1 + x)`, accurate near 0: (float32) -> float32."""


@in_kernels
def log2(x: float) -> float:
    """The logarithm to base 2: (float64) -> float64."""


@in_kernels
def log2f(x: float) -> float:
    """The logarithm to base 2: (float32) -> float32."""


@in_kernels
def logb(x: float) -> float:
    """The binary exponent: (float64) -> float64."""


@in_kernels
def logbf(x: float) -> float:
    """The binary exponent: (float32) -> float32."""


@in_kernels
def logf(x: float) -> float:
    """The natural logarithm: (float32) -> float32."""


@in_kernels
def longlong_as_double(x: int) -> float:
    """The same bits as another type: (int64) -> float64."""


@in_kernels
def max(x: int, y: int) -> int:
    """The larger: (int32, int32) -> int32."""


@in_kernels
def min(x: int, y: int) -> int:
    """The smaller: (int32, int32) -> int32."""


@in_kernels
def modf(x: float) -> tuple[float, float]:
    """The fraction and the whole part: (float64) -> (float64, float64)."""


@in_kernels
def modff(x: float) -> tuple[float, float]:
    """The fraction and the whole part: (float32) -> (float32, float32)."""


@in_kernels
def mul24(x: int, y: int) -> int:
    """The product of the low 24 bits of each: (int32, int32) -> int32."""


@in_kernels
def mul64hi(x: int, y: int) -> int:
    """The high half of the product: (int64, int64) -> int64."""


@in_kernels
def mulhi(x: int, y: int) -> int:
    """The high half of the product: (int32, int32) -> int32."""


@in_kernels
def nearbyint(x: float) -> float:
    """The nearest whole number, with ties to even: (float64) -> float64."""


@in_kernels
def nearbyintf(x: float) -> float:
    """The nearest whole number, with ties to even: (float32) -> float32."""


@in_kernels
def nextafter(x: float, y: float) -> float:
    """The next number after `x` towards `y`: (float64, float64) -> float64."""


@in_kernels
def nextafterf(x: float, y: float) -> float:
    """The next number after `x` towards `y`: (float32, float32) -> float32."""


@in_kernels
def normcdf(x: float) -> float:
    """The standard normal distribution function: (float64) -> float64."""


@in_kernels
def normcdff(x: float) -> float:
    """The standard normal distribution function: (float32) -> float32."""


@in_kernels
def normcdfinv(x: float) -> float:
    """The inverse of `normcdf`: (float64) -> float64."""


@in_kernels
def normcdfinvf(x: float) -> float:
    """The inverse of `normcdf`: (float32) -> float32."""


@in_kernels
def popc(x: int) -> int:
    """The number of bits that are set: (int32) -> int32."""


@in_kernels
def popcll(x: int) -> int:
    """The number of bits that are set: (int64) -> int32."""


@in_kernels
def pow(x: float, y: float) -> float:
    """`x ** y`: (float64, float64) -> float64."""


@in_kernels
def powf(x: float, y: float) -> float:
    """`x ** y`: (float32, float32) -> float32."""


@in_kernels
def powi(x: float, y: int) -> float:
    """`x ** y`: (float64, int32) -> float64."""


@in_kernels
def powif(x: float, y: int) -> float:
    """`x ** y`: (float32, int32) -> float32."""


@in_kernels
def rcbrt(x: float) -> float:
    """`1 / cbrt(x)`: (float64) -> float64."""


@in_kernels
def rcbrtf(x: float) -> float:
    """`1 / cbrt(x)`: (float32) -> float32."""


@in_kernels
def remainder(x: float, y: float) -> float:
    """What is left of `x / y` if the quotient is rounded to the nearest: (float64, float64) -> float64."""


@in_kernels
def remainderf(x: float, y: float) -> float:
    """What is left of `x / y` if the quotient is rounded to the nearest: (float32, float32) -> float32."""


@in_kernels
def rhadd(x: int, y: int) -> int:
    """The mean, rounded up: (int32, int32) -> int32."""


@in_kernels
def rint(x: float) -> float:
    """The nearest whole number, with ties to even: (float64) -> float64."""


@in_kernels
def rintf(x: float) -> float:
    """The nearest whole number, with ties to even: (float32) -> float32."""


@in_kernels
def round(x: float) -> float:
    """The nearest whole number, with ties away from 0: (float64) -> float64."""


@in_kernels
def roundf(x: float) -> float:
    """The nearest whole number, with ties away from 0: (float32) -> float32."""


@in_kernels
def rsqrt(x: float) -> float:
    """`1 / sqrt(x)`: (float64) -> float64."""


@in_kernels
def rsqrtf(x: float) -> float:
    """`1 / sqrt(x)`: (float32) -> float32."""


@in_kernels
def sad(x: int, y: int, z: int) -> int:
    """`abs(x - y) + z`: (int32, int32, int32) -> int32."""


@in_kernels
def saturatef(x: float) -> float:
    """The nearest number from 0 to 1: (float32) -> float32."""


@in_kernels
def scalbn(x: float, y: int) -> float:
    """`x * 2 ** y`: (float64, int32) -> float64."""


@in_kernels
def scalbnf(x: float, y: int) -> float:
    """`x * 2 ** y`: (float32, int32) -> float32."""


@in_kernels
def signbitd(x: float) -> int:
    """Nonzero if the sign bit is set: (float64) -> int32."""


@in_kernels
def signbitf(x: float) -> int:
    """Nonzero if the sign bit is set: (float32) -> int32."""


@in_kernels
def sin(x: float) -> float:
    """The sine: (float64) -> float64."""


@in_kernels
def sincos(x: float) -> tuple[float, float]:
    """The sine and the cosine: (float64) -> (float64, float64)."""


@in_kernels
def sincosf(x: float) -> tuple[float, float]:
    """The sine and the cosine: (float32) -> (float32, float32)."""


@in_kernels
def sincospi(x: float) -> tuple[float, float]:
    """The sine and the cosine of `pi * x`: (float64) -> (float64, float64)."""


@in_kernels
def sincospif(x: float) -> tuple[float, float]:
    """The sine and the cosine of `pi * x`: (float32) -> (float32, float32)."""


@in_kernels
def sinf(x: float) -> float:
    """The sine: (float32) -> float32."""


@in_kernels
def sinh(x: float) -> float:
    """The hyperbolic sine: (float64) -> float64."""


@in_kernels
def sinhf(x: float) -> float:
    """The hyperbolic sine: (float32) -> float32."""


@in_kernels
def sinpi(x: float) -> float:
    """`sin(pi * x)`: (float64) -> float64."""


@in_kernels
def sinpif(x: float) -> float:
    """`sin(pi * x)`: (float32) -> float32."""


@in_kernels
def sqrt(x: float) -> float:
    """The square root: (float64) -> float64."""


@in_kernels
def sqrtf(x: float) -> float:
    """The square root: (float32) -> float32."""


@in_kernels
def tan(x: float) -> float:
    """The tangent: (float64) -> float64."""


@in_kernels
def tanf(x: float) -> float:
    """The tangent: (float32) -> float32."""


@in_kernels
def tanh(x: float) -> float:
    """The hyperbolic tangent: (float64) -> float64."""


@in_kernels
def tanhf(x: float) -> float:
    """The hyperbolic tangent: (float32) -> float32."""


@in_kernels
def tgamma(x: float) -> float:
    """The gamma function: (float64) -> float64."""


@in_kernels
def tgammaf(x: float) -> float:
    """The gamma function: (float32) -> float32."""


@in_kernels
def trunc(x: float) -> float:
    """The whole part: (float64) -> float64."""


@in_kernels
def truncf(x: float) -> float:
    """The whole part: (float32) -> float32."""


@in_kernels
def uhadd(x: int, y: int) -> int:
    """The mean, rounded down, taking the integers as unsigned: (int32, int32) -> int32."""


@in_kernels
def uint2double_rn(x: int) -> float:
    """The number as another type, rounded to the nearest: (int32) -> float64."""


@in_kernels
def uint2float_rn(x: int) -> float:
    """The number as another type, rounded to the nearest: (int32) -> float32."""


@in_kernels
def ull2double_rn(x: int) -> float:
    """The number as another type, rounded to the nearest: (int64) -> float64."""


@in_kernels
def ull2float_rn(x: int) -> float:
    """The number as another type, rounded to the nearest: (int64) -> float32."""


@in_kernels
def ullmax(x: int, y: int) -> int:
    """The larger, taking the integers as unsigned: (int64, int64) -> int64."""


@in_kernels
def ullmin(x: int, y: int) -> int:
    """The smaller, taking the integers as unsigned: (int64, int64) -> int64."""


@in_kernels
def umax(x: int, y: int) -> int:
    """The larger, taking the integers as unsigned: (int32, int32) -> int32."""


@in_kernels
def umin(x: int, y: int) -> int:
    """The smaller, taking the integers as unsigned: (int32, int32) -> int32."""


@in_kernels
def umul24(x: int, y: int) -> int:
    """The product of the low 24 bits of each, taking the integers as unsigned: (int32, int32) -> int32."""


@in_kernels
def umul64hi(x: int, y: int) -> int:
    """The high half of the product, taking the integers as unsigned: (int64, int64) -> int64."""


@in_kernels
def umulhi(x: int, y: int) -> int:
    """The high half of the product, taking the integers as unsigned: (int32, int32) -> int32."""


@in_kernels
def urhadd(x: int, y: int) -> int:
    """The mean, rounded up, taking the integers as unsigned: (int32, int32) -> int32."""


@in_kernels
def usad(x: int, y: int, z: int) -> int:
    """`abs(x - y) + z`, taking the integers as unsigned: (int32, int32, int32) -> int32."""


@in_kernels
def y0(x: float) -> float:
    """The Bessel function of the second kind and order 0: (float64) -> float64."""


@in_kernels
def y0f(x: float) -> float:
    """The Bessel function of the second kind and order 0: (float32) -> float32."""


@in_kernels
def y1(x: float) -> float:
    """The Bessel function of the second kind and order 1: (float64) -> float64."""


@in_kernels
def y1f(x: float) -> float:
    """The Bessel function of the second kind and order 1: (float32) -> float32."""
