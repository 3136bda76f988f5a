"""bfloat16 for kernels: `hadd`, `hfma_relu`, `hsqrt`, conversions such as `float32_to_bfloat16_rz`, and more."""
# `make reference` writes this file with tools/write_declarations.py. Edit that.
# mypy: disable-error-code="empty-body"

from lanewise._intrinsic import in_kernels, missing_from
from lanewise.types import bfloat16 as bfloat16

nv_bfloat16 = bfloat16

globals()["__getattr__"] = missing_from("cuda.bf16")  # Type checkers, which do not see this, catch a wrong name.


@in_kernels
def bfloat16_as_int16(x: float) -> int:
    """The same bits as another type: (bfloat16) -> int16."""


@in_kernels
def bfloat16_as_uint16(x: float) -> int:
    """The same bits as another type: (bfloat16) -> uint16."""


@in_kernels
def bfloat16_to_float32(x: float) -> float:
    """The number as another type: (bfloat16) -> float32."""


@in_kernels
def bfloat16_to_int16_rd(x: float) -> int:
    """The number as another type, rounded down: (bfloat16) -> int16."""


@in_kernels
def bfloat16_to_int16_rn(x: float) -> int:
    """The number as another type, rounded to the nearest: (bfloat16) -> int16."""


@in_kernels
def bfloat16_to_int16_ru(x: float) -> int:
    """The number as another type, rounded up: (bfloat16) -> int16."""


@in_kernels
def bfloat16_to_int16_rz(x: float) -> int:
    """The number as another type, rounded towards 0: (bfloat16) -> int16."""


@in_kernels
def bfloat16_to_int32_rd(x: float) -> int:
    """The number as another type, rounded down: (bfloat16) -> int32."""


@in_kernels
def bfloat16_to_int32_rn(x: float) -> int:
    """The number as another type, rounded to the nearest: (bfloat16) -> int32."""


@in_kernels
def bfloat16_to_int32_ru(x: float) -> int:
    """The number as another type, rounded up: (bfloat16) -> int32."""


@in_kernels
def bfloat16_to_int32_rz(x: float) -> int:
    """The number as another type, rounded towards 0: (bfloat16) -> int32."""


@in_kernels
def bfloat16_to_int64_rd(x: float) -> int:
    """The number as another type, rounded down: (bfloat16) -> int64."""


@in_kernels
def bfloat16_to_int64_rn(x: float) -> int:
    """The number as another type, rounded to the nearest: (bfloat16) -> int64."""


@in_kernels
def bfloat16_to_int64_ru(x: float) -> int:
    """The number as another type, rounded up: (bfloat16) -> int64."""


@in_kernels
def bfloat16_to_int64_rz(x: float) -> int:
    """The number as another type, rounded towards 0: (bfloat16) -> int64."""


@in_kernels
def bfloat16_to_int8_rz(x: float) -> int:
    """The number as another type, rounded towards 0: (bfloat16) -> int8."""


@in_kernels
def bfloat16_to_uint16_rd(x: float) -> int:
    """The number as another type, rounded down: (bfloat16) -> uint16."""


@in_kernels
def bfloat16_to_uint16_rn(x: float) -> int:
    """The number as another type, rounded to the nearest: (bfloat16) -> uint16."""


@in_kernels
def bfloat16_to_uint16_ru(x: float) -> int:
    """The number as another type, rounded up: (bfloat16) -> uint16."""


@in_kernels
def bfloat16_to_uint16_rz(x: float) -> int:
    """The number as another type, rounded towards 0: (bfloat16) -> uint16."""


@in_kernels
def bfloat16_to_uint32_rd(x: float) -> int:
    """The number as another type, rounded down: (bfloat16) -> uint32."""


@in_kernels
def bfloat16_to_uint32_rn(x: float) -> int:
    """The number as another type, rounded to the nearest: (bfloat16) -> uint32."""


@in_kernels
def bfloat16_to_uint32_ru(x: float) -> int:
    """The number as another type, rounded up: (bfloat16) -> uint32."""


@in_kernels
def bfloat16_to_uint32_rz(x: float) -> int:
    """The number as another type, rounded towards 0: (bfloat16) -> uint32."""


@in_kernels
def bfloat16_to_uint64_rd(x: float) -> int:
    """The number as another type, rounded down: (bfloat16) -> uint64."""


@in_kernels
def bfloat16_to_uint64_rn(x: float) -> int:
    """The number as another type, rounded to the nearest: (bfloat16) -> uint64."""


@in_kernels
def bfloat16_to_uint64_ru(x: float) -> int:
    """The number as another type, rounded up: (bfloat16) -> uint64."""


@in_kernels
def bfloat16_to_uint64_rz(x: float) -> int:
    """The number as another type, rounded towards 0: (bfloat16) -> uint64."""


@in_kernels
def bfloat16_to_uint8_rz(x: float) -> int:
    """The number as another type, rounded towards 0: (bfloat16) -> uint8."""


@in_kernels
def float32_to_bfloat16(x: float) -> float:
    """The number as another type: (float32) -> bfloat16."""


@in_kernels
def float32_to_bfloat16_rd(x: float) -> float:
    """The number as another type, rounded down: (float32) -> bfloat16."""


@in_kernels
def float32_to_bfloat16_rn(x: float) -> float:
    """The number as another type, rounded to the nearest: (float32) -> bfloat16."""


@in_kernels
def float32_to_bfloat16_ru(x: float) -> float:
    """The number as another type, rounded up: (float32) -> bfloat16."""


@in_kernels
def float32_to_bfloat16_rz(x: float) -> float:
    """The number as another type, rounded towards 0: (float32) -> bfloat16."""


@in_kernels
def float64_to_bfloat16(x: float) -> float:
    """The number as another type: (float64) -> bfloat16."""


@in_kernels
def habs(a: float) -> float:
    """The magnitude: (bfloat16) -> bfloat16."""


@in_kernels
def hadd(a: float, b: float) -> float:
    """`a + b`: (bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def hadd_rn(a: float, b: float) -> float:
    """`a + b`, rounded to the nearest: (bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def hadd_sat(a: float, b: float) -> float:
    """`a + b`, held between 0 and 1: (bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def hceil(a: float) -> float:
    """The whole number at or above: (bfloat16) -> bfloat16."""


@in_kernels
def hcos(a: float) -> float:
    """The cosine: (bfloat16) -> bfloat16."""


@in_kernels
def hdiv(a: float, b: float) -> float:
    """`a / b`: (bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def heq(a: float, b: float) -> bool:
    """`a == b`: (bfloat16, bfloat16) -> bool."""


@in_kernels
def hexp(a: float) -> float:
    """`e ** a`: (bfloat16) -> bfloat16."""


@in_kernels
def hexp10(a: float) -> float:
    """`10 ** a`: (bfloat16) -> bfloat16."""


@in_kernels
def hexp2(a: float) -> float:
    """`2 ** a`: (bfloat16) -> bfloat16."""


@in_kernels
def hfloor(a: float) -> float:
    """The whole number at or below: (bfloat16) -> bfloat16."""


@in_kernels
def hfma(a: float, b: float, c: float) -> float:
    """`a * b + c`, rounded once: (bfloat16, bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def hfma_relu(a: float, b: float, c: float) -> float:
    """`a * b + c`, rounded once, or 0 if that is negative: (bfloat16, bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def hfma_sat(a: float, b: float, c: float) -> float:
    """`a * b + c`, rounded once, held between 0 and 1: (bfloat16, bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def hge(a: float, b: float) -> bool:
    """`a >= b`: (bfloat16, bfloat16) -> bool."""


@in_kernels
def hgt(a: float, b: float) -> bool:
    """`a > b`: (bfloat16, bfloat16) -> bool."""


@in_kernels
def hisinf(a: float) -> int:
    """Nonzero for an infinity: (bfloat16) -> int32."""


@in_kernels
def hisnan(a: float) -> bool:
    """Nonzero for a NaN: (bfloat16) -> bool."""


@in_kernels
def hle(a: float, b: float) -> bool:
    """`a <= b`: (bfloat16, bfloat16) -> bool."""


@in_kernels
def hlog(a: float) -> float:
    """The natural logarithm: (bfloat16) -> bfloat16."""


@in_kernels
def hlog10(a: float) -> float:
    """The logarithm to base 10: (bfloat16) -> bfloat16."""


@in_kernels
def hlog2(a: float) -> float:
    """The logarithm to base 2: (bfloat16) -> bfloat16."""


@in_kernels
def hlt(a: float, b: float) -> bool:
    """`a < b`: (bfloat16, bfloat16) -> bool."""


@in_kernels
def hmax(a: float, b: float) -> float:
    """The larger: (bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def hmax_nan(a: float, b: float) -> float:
    """The larger, or NaN if either is: (bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def hmin(a: float, b: float) -> float:
    """The smaller: (bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def hmin_nan(a: float, b: float) -> float:
    """The smaller, or NaN if either is: (bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def hmul(a: float, b: float) -> float:
    """`a * b`: (bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def hmul_rn(a: float, b: float) -> float:
    """`a * b`, rounded to the nearest: (bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def hmul_sat(a: float, b: float) -> float:
    """`a * b`, held between 0 and 1: (bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def hne(a: float, b: float) -> bool:
    """`a != b`: (bfloat16, bfloat16) -> bool."""


@in_kernels
def hneg(a: float) -> float:
    """`-a`: (bfloat16) -> bfloat16."""


@in_kernels
def hrcp(a: float) -> float:
    """`1 / a`: (bfloat16) -> bfloat16."""


@in_kernels
def hrint(a: float) -> float:
    """The nearest whole number, with ties to even: (bfloat16) -> bfloat16."""


@in_kernels
def hrsqrt(a: float) -> float:
    """`1 / sqrt(a)`: (bfloat16) -> bfloat16."""


@in_kernels
def hsin(a: float) -> float:
    """The sine: (bfloat16) -> bfloat16."""


@in_kernels
def hsqrt(a: float) -> float:
    """The square root: (bfloat16) -> bfloat16."""


@in_kernels
def hsub(a: float, b: float) -> float:
    """`a - b`: (bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def hsub_rn(a: float, b: float) -> float:
    """`a - b`, rounded to the nearest: (bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def hsub_sat(a: float, b: float) -> float:
    """`a - b`, held between 0 and 1: (bfloat16, bfloat16) -> bfloat16."""


@in_kernels
def htanh(a: float) -> float:
    """The hyperbolic tangent: (bfloat16) -> bfloat16."""


@in_kernels
def htanh_approx(a: float) -> float:
    """The hyperbolic tangent: (bfloat16) -> bfloat16."""


@in_kernels
def htrunc(a: float) -> float:
    """The whole part: (bfloat16) -> bfloat16."""


@in_kernels
def int16_as_bfloat16(x: int) -> float:
    """The same bits as another type: (int16) -> bfloat16."""


@in_kernels
def int16_to_bfloat16_rd(x: int) -> float:
    """The number as another type, rounded down: (int16) -> bfloat16."""


@in_kernels
def int16_to_bfloat16_rn(x: int) -> float:
    """The number as another type, rounded to the nearest: (int16) -> bfloat16."""


@in_kernels
def int16_to_bfloat16_ru(x: int) -> float:
    """The number as another type, rounded up: (int16) -> bfloat16."""


@in_kernels
def int16_to_bfloat16_rz(x: int) -> float:
    """The number as another type, rounded towards 0: (int16) -> bfloat16."""


@in_kernels
def int32_to_bfloat16_rd(x: int) -> float:
    """The number as another type, rounded down: (int32) -> bfloat16."""


@in_kernels
def int32_to_bfloat16_rn(x: int) -> float:
    """The number as another type, rounded to the nearest: (int32) -> bfloat16."""


@in_kernels
def int32_to_bfloat16_ru(x: int) -> float:
    """The number as another type, rounded up: (int32) -> bfloat16."""


@in_kernels
def int32_to_bfloat16_rz(x: int) -> float:
    """The number as another type, rounded towards 0: (int32) -> bfloat16."""


@in_kernels
def int64_to_bfloat16_rd(x: int) -> float:
    """The number as another type, rounded down: (int64) -> bfloat16."""


@in_kernels
def int64_to_bfloat16_rn(x: int) -> float:
    """The number as another type, rounded to the nearest: (int64) -> bfloat16."""


@in_kernels
def int64_to_bfloat16_ru(x: int) -> float:
    """The number as another type, rounded up: (int64) -> bfloat16."""


@in_kernels
def int64_to_bfloat16_rz(x: int) -> float:
    """The number as another type, rounded towards 0: (int64) -> bfloat16."""


@in_kernels
def uint16_as_bfloat16(x: int) -> float:
    """The same bits as another type: (uint16) -> bfloat16."""


@in_kernels
def uint16_to_bfloat16_rd(x: int) -> float:
    """The number as another type, rounded down: (uint16) -> bfloat16."""


@in_kernels
def uint16_to_bfloat16_rn(x: int) -> float:
    """The number as another type, rounded to the nearest: (uint16) -> bfloat16."""


@in_kernels
def uint16_to_bfloat16_ru(x: int) -> float:
    """The number as another type, rounded up: (uint16) -> bfloat16."""


@in_kernels
def uint16_to_bfloat16_rz(x: int) -> float:
    """The number as another type, rounded towards 0: (uint16) -> bfloat16."""


@in_kernels
def uint32_to_bfloat16_rd(x: int) -> float:
    """The number as another type, rounded down: (uint32) -> bfloat16."""


@in_kernels
def uint32_to_bfloat16_rn(x: int) -> float:
    """The number as another type, rounded to the nearest: (uint32) -> bfloat16."""


@in_kernels
def uint32_to_bfloat16_ru(x: int) -> float:
    """The number as another type, rounded up: (uint32) -> bfloat16."""


@in_kernels
def uint32_to_bfloat16_rz(x: int) -> float:
    """The number as another type, rounded towards 0: (uint32) -> bfloat16."""


@in_kernels
def uint64_to_bfloat16_rd(x: int) -> float:
    """The number as another type, rounded down: (uint64) -> bfloat16."""


@in_kernels
def uint64_to_bfloat16_rn(x: int) -> float:
    """The number as another type, rounded to the nearest: (uint64) -> bfloat16."""


@in_kernels
def uint64_to_bfloat16_ru(x: int) -> float:
    """The number as another type, rounded up: (uint64) -> bfloat16."""


@in_kernels
def uint64_to_bfloat16_rz(x: int) -> float:
    """The number as another type, rounded towards 0: (uint64) -> bfloat16."""
