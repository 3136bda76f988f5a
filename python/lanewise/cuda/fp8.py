"""8-bit floats for kernels, and CUDA's conversions to their bits, such as `cvt_float_to_fp8`."""
# mypy: disable-error-code="empty-body"

import enum
from typing import NamedTuple

from lanewise import types
from lanewise._intrinsic import in_kernels, missing_from

fp8_e4m3, fp8_e5m2, fp8_e8m0 = types.float8_e4m3fn, types.float8_e5m2, types.float8_e8m0fnu


class saturation_t(enum.IntEnum):
    """What too large a number becomes: infinite or NaN, or the largest that is finite."""

    NOSAT = 0
    SATFINITE = 1


class fp8_interpretation_t(enum.IntEnum):
    """The bits of the exponent and of the fraction."""

    E4M3 = 0
    E5M2 = 1


@in_kernels
def cvt_float_to_fp8(x: float, saturate: int, fp8_kind: int) -> int:
    """The bits of a float32 as the 8-bit float that the constant `fp8_kind` names."""


@in_kernels
def cvt_float_to_e8m0(x: float, saturate: int, rounding: int) -> int:
    """The bits of a float32 as a power of two. `rounding` is 1 for towards zero, or 2 for up."""


@in_kernels
def cvt_double_to_fp8(x: float, saturate: int, fp8_kind: int) -> int:
    """The bits of a float64 as the 8-bit float that the constant `fp8_kind` names."""


@in_kernels
def cvt_double_to_e8m0(x: float, saturate: int, rounding: int) -> int:
    """The bits of a float64 as a power of two. `rounding` is 1 for towards zero, or 2 for up."""


@in_kernels
def cvt_bfloat16raw_to_fp8(x: tuple[int], saturate: int, fp8_kind: int) -> int:
    """The bits of a bfloat16, given as `(bits,)`, as the 8-bit float that the constant `fp8_kind` names."""


@in_kernels
def cvt_bfloat16raw_to_e8m0(x: tuple[int], saturate: int, rounding: int) -> int:
    """The bits of a bfloat16, given as `(bits,)`, as a power of two. `rounding` is 1 for towards zero, or 2 for up."""


class _Raw(NamedTuple):
    x: int


@in_kernels
def cvt_e8m0_to_bf16raw(x: int) -> _Raw:
    """From the bits of a power of two, those of the same bfloat16, as the field `x`."""


globals()["__getattr__"] = missing_from("cuda.fp8")  # Type checkers, which do not see this, catch a wrong name.
