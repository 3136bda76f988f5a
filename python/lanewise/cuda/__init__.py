"""numba.cuda's API, on any of lanewise's devices."""

import importlib
from typing import TYPE_CHECKING, Any

# `name as name` tells type checkers that it is public.
from lanewise import _core
from lanewise._core import (
    from_cuda_array_interface as from_cuda_array_interface,
    synchronize as synchronize,
    to_device as to_device,
)
from lanewise._kernel import jit as jit
from lanewise.cuda._devices import (
    close as close,
    cuda_error as cuda_error,
    current_context as current_context,
    defer_cleanup as defer_cleanup,
    detect as detect,
    get_current_device as get_current_device,
    gpus as gpus,
    is_available as is_available,
    is_bfloat16_supported as is_bfloat16_supported,
    is_float16_supported as is_float16_supported,
    is_fp8_supported as is_fp8_supported,
    is_supported_version as is_supported_version,
    list_devices as list_devices,
    require_context as require_context,
    select_device as select_device,
)
from lanewise.cuda._intrinsics import *
from lanewise.cuda._memory import (
    device_array as device_array,
    device_array_like as device_array_like,
    is_cuda_array as is_cuda_array,
    managed_array as managed_array,
    mapped as mapped,
    mapped_array as mapped_array,
    mapped_array_like as mapped_array_like,
    pinned as pinned,
    pinned_array as pinned_array,
    pinned_array_like as pinned_array_like,
)
from lanewise.cuda._reduce import Reduce as Reduce
from lanewise.cuda._streams import (
    default_stream as default_stream,
    event as event,
    event_elapsed_time as event_elapsed_time,
    external_stream as external_stream,
    per_thread_default_stream as per_thread_default_stream,
    stream as stream,
)
from lanewise.cuda._vectors import *
from lanewise.cuda.args import In as In, InOut as InOut, Out as Out

if TYPE_CHECKING:
    from lanewise import types as types
    from lanewise._numba import literal_unroll as literal_unroll
    from lanewise._numba.core import config as config
    from lanewise.cuda import (
        bf16 as bf16,
        cg as cg,
        cudadrv as cudadrv,
        extending as extending,
        fp8 as fp8,
        fp16 as fp16,
        libdevice as libdevice,
        random as random,
    )
    from lanewise.cuda._ipc import open_ipc_array as open_ipc_array
    from lanewise.cuda._linking import (
        LTOIR as LTOIR,
        Archive as Archive,
        Cubin as Cubin,
        CUSource as CUSource,
        Fatbin as Fatbin,
        LinkableCode as LinkableCode,
        Object as Object,
        PTXSource as PTXSource,
        declare_device as declare_device,
    )
    from lanewise.cuda.compiler import (
        compile_ptx as compile_ptx,
        compile_ptx_for_current_device as compile_ptx_for_current_device,
    )
    from lanewise.cuda.cudadrv import devicearray as devicearray, devices as devices, driver as driver
    from lanewise.cuda.vectorizers import guvectorize as guvectorize, vectorize as vectorize
    from lanewise.types import *

CudaSupportError = _core.MissingDeviceError
as_cuda_array = _core.as_array
reduce = Reduce
legacy_default_stream = default_stream

_LINKING = ["declare_device", "Archive", "Cubin", "CUSource", "Fatbin", "LinkableCode", "LTOIR", "Object", "PTXSource"]
# Loaded on first use, to keep the import quick. Name: (module, attribute).
_LAZY = {
    **{
        name: (f"lanewise.cuda.{name}", None)
        for name in ("bf16", "cg", "cudadrv", "extending", "fp16", "fp8", "libdevice", "random")
    },
    **{name: (f"lanewise.cuda.cudadrv.{name}", None) for name in ("devicearray", "devices", "driver")},
    **{name: ("lanewise.cuda.vectorizers", name) for name in ("vectorize", "guvectorize")},
    **{name: ("lanewise.cuda.compiler", name) for name in ("compile_ptx", "compile_ptx_for_current_device")},
    **{name: ("lanewise.cuda._linking", name) for name in _LINKING},
    "open_ipc_array": ("lanewise.cuda._ipc", "open_ipc_array"),
    "config": ("lanewise._numba.core.config", None),
    "literal_unroll": ("lanewise._numba", "literal_unroll"),
    "types": ("lanewise.types", None),
}


def _load(name: str) -> Any:
    if name in _LAZY:
        module, attribute = _LAZY[name]
        found = importlib.import_module(module)
        return getattr(found, attribute) if attribute else found
    if name.startswith("_"):
        raise AttributeError(f"cuda.{name} does not exist")
    types = importlib.import_module("lanewise.types")
    if name in types.__all__:
        return getattr(types, name)
    raise importlib.import_module("lanewise._advice").missing_from_cuda(name, __dir__())


globals()["__getattr__"] = _load  # Type checkers, which do not see this, catch a wrong name.


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY} - {"Any", "TYPE_CHECKING", "importlib"})
