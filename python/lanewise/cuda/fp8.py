"""8-bit floats for kernels, and CUDA's conversions to their bits, such as `cvt_float_to_fp8`."""

import enum

from lanewise import types
from lanewise._intrinsic import Intrinsic, intrinsics

fp8_e4m3, fp8_e5m2, fp8_e8m0 = types.float8_e4m3fn, types.float8_e5m2, types.float8_e8m0fnu


class saturation_t(enum.IntEnum):
    """What too large a number becomes: infinite or NaN, or the largest that is finite."""

    NOSAT = 0
    SATFINITE = 1


class fp8_interpretation_t(enum.IntEnum):
    """The bits of the exponent and of the fraction."""

    E4M3 = 0
    E5M2 = 1


globals().update(intrinsics("cuda.fp8.", "CUDA's __nv_{}, in a kernel."))


def __getattr__(name: str) -> Intrinsic:
    raise AttributeError(f"cuda.fp8.{name} does not exist, or lanewise does not support it", name=name)
