"""bfloat16 for kernels: `hadd`, `hfma_relu`, `hsqrt`, conversions such as `float32_to_bfloat16_rz`, and the rest."""

from lanewise._intrinsic import Intrinsic, intrinsics
from lanewise.types import bfloat16 as bfloat16

nv_bfloat16 = bfloat16

globals().update(intrinsics("cuda.bf16.", "CUDA's {} for bfloat16, in a kernel."))


def __getattr__(name: str) -> Intrinsic:
    raise AttributeError(f"cuda.bf16.{name} does not exist, or lanewise does not support it", name=name)
