"""Half-precision functions for kernels: `hadd`, `hfma`, `hlt`, `hsqrt` and the rest. Each takes float16."""

from lanewise._intrinsic import Intrinsic, intrinsics

globals().update(intrinsics("cuda.fp16.", "CUDA's {} for float16, in a kernel."))


def __getattr__(name: str) -> Intrinsic:
    raise AttributeError(f"cuda.fp16.{name} does not exist, or lanewise does not support it", name=name)
