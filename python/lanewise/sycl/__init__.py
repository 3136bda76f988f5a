"""The kernel APIs of numba-dppy and numba-dpex, on any of lanewise's devices."""

import sys
from typing import Any

from lanewise._core import call_kernel as call_kernel
from lanewise.sycl._devices import device_context as device_context, is_available as is_available
from lanewise.sycl._intrinsics import *
from lanewise.sycl._kernel import (
    DEFAULT_LOCAL_SIZE as DEFAULT_LOCAL_SIZE,
    call_kernel_async as call_kernel_async,
    device_func as device_func,
    dpjit as dpjit,
    kernel as kernel,
)
from lanewise.sycl._launch import LocalAccessor as LocalAccessor, NdRange as NdRange, Range as Range
from lanewise.sycl._types import (
    DpnpNdArray as DpnpNdArray,
    ItemType as ItemType,
    NdItemType as NdItemType,
    USMNdArray as USMNdArray,
    usm_ndarray as usm_ndarray,
)
from lanewise.types import *

__version__ = "0.23.0"  # of numba-dpex, for programs that ask for a recent one

func = device_func
offload_to_sycl_device = device_context
prange = range
# numba-dpex spreads these names over several modules.
kernel_api = experimental = types = sys.modules[__name__]

_EXCEPTIONS = {
    "ExecutionQueueInferenceError": "LaunchError",
    "InvalidKernelLaunchArgsError": "LaunchError",
    "InvalidKernelSpecializationError": "CompileError",
    "KernelHasReturnValueError": "CompileError",
    "MissingSpecializationError": "LaunchError",
    "UnmatchedNumberOfRangeDimsError": "LaunchError",
    "UnsupportedGroupWorkItemSizeError": "LaunchError",
    "UnsupportedKernelArgumentError": "LaunchError",
}


def __getattr__(name: str) -> Any:
    if name in _EXCEPTIONS:
        return getattr(sys.modules["lanewise"], _EXCEPTIONS[name])
    raise AttributeError(f"sycl.{name} does not exist, or lanewise does not support it", name=name)
