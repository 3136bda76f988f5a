"""Device arrays, under numba's names."""

from typing import Any

import numpy as np

from lanewise._core import Array, DeviceRecord, as_array, to_device
from lanewise.cuda._ipc import IpcArrayHandle
from lanewise.cuda._memory import ManagedNDArray, MappedNDArray, device_array_like, is_cuda_array
from lanewise.cuda._streams import StreamLike

__all__ = [
    "DeviceNDArray",
    "DeviceNDArrayBase",
    "DeviceRecord",
    "IpcArrayHandle",
    "ManagedNDArray",
    "MappedNDArray",
    "auto_device",
    "from_array_like",
    "is_cuda_ndarray",
]

DeviceNDArray = DeviceNDArrayBase = Array


def is_cuda_ndarray(obj: object) -> bool:
    return isinstance(obj, Array | DeviceRecord | MappedNDArray | ManagedNDArray) and is_cuda_array(obj)


from_array_like = device_array_like


def auto_device(obj: Any, stream: StreamLike = 0, copy: bool = True) -> tuple[Any, bool]:
    """`obj` on the device, and whether that is a new array. With `copy=False`, a new one is left uninitialised."""
    if is_cuda_array(obj):
        return obj if isinstance(obj, DeviceRecord) else as_array(obj), False
    host = obj if isinstance(obj, np.void) else np.asarray(obj)
    return to_device(host, stream=stream, copy=copy), True
