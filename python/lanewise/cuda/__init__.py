"""numba.cuda's API, on any of lanewise's devices."""

import importlib
from typing import Any

from lanewise._core import DeviceError as CudaSupportError
from lanewise._core import as_array as as_cuda_array
from lanewise._core import from_cuda_array_interface, synchronize, to_device
from lanewise._kernel import jit
from lanewise.cuda._devices import (
    close,
    cuda_error,
    current_context,
    defer_cleanup,
    detect,
    get_current_device,
    gpus,
    is_available,
    is_bfloat16_supported,
    is_float16_supported,
    is_supported_version,
    list_devices,
    require_context,
    select_device,
)
from lanewise.cuda._intrinsics import *
from lanewise.cuda._memory import (
    In,
    InOut,
    Out,
    device_array,
    device_array_like,
    is_cuda_array,
    managed_array,
    mapped,
    mapped_array,
    mapped_array_like,
    pinned,
    pinned_array,
    pinned_array_like,
)
from lanewise.cuda._reduce import Reduce
from lanewise.cuda._streams import (
    default_stream,
    event,
    event_elapsed_time,
    external_stream,
    per_thread_default_stream,
    stream,
)

reduce = Reduce
legacy_default_stream = default_stream

# Loaded on first use, to keep the import quick. Name: (module, attribute).
_LAZY = {
    **{name: (f"lanewise.cuda.{name}", None) for name in ("cg", "cudadrv", "fp16", "libdevice", "random")},
    **{name: (f"lanewise.cuda.cudadrv.{name}", None) for name in ("devicearray", "devices", "driver")},
    **{name: ("lanewise.cuda.vectorizers", name) for name in ("vectorize", "guvectorize")},
    "config": ("lanewise._numba.core.config", None),
    "literal_unroll": ("lanewise._numba", "literal_unroll"),
    "types": ("lanewise.types", None),
}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        module, attribute = _LAZY[name]
        found = importlib.import_module(module)
        return getattr(found, attribute) if attribute else found
    types = importlib.import_module("lanewise.types")
    if name in types.__all__:
        return getattr(types, name)
    raise AttributeError(f"cuda.{name} does not exist, or lanewise does not support it", name=name)
