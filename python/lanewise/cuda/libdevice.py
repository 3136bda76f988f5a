"""NVIDIA's libdevice functions for kernels. A name says its types: `sinf` takes a float32, `sin` a float64."""

from lanewise._intrinsic import Intrinsic, intrinsics

globals().update(intrinsics("cuda.libdevice.", "libdevice's __nv_{}, in a kernel."))


def __getattr__(name: str) -> Intrinsic:
    raise AttributeError(f"cuda.libdevice.{name} does not exist, or lanewise does not support it", name=name)
