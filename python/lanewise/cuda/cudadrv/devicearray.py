"""Device arrays, under numba's names."""

from lanewise._core import Array, DeviceRecord
from lanewise.cuda._memory import ManagedNDArray, MappedNDArray, is_cuda_array

__all__ = ["DeviceNDArray", "DeviceNDArrayBase", "DeviceRecord", "ManagedNDArray", "MappedNDArray", "is_cuda_ndarray"]

DeviceNDArray = DeviceNDArrayBase = Array


def is_cuda_ndarray(obj: object) -> bool:
    return isinstance(obj, Array | DeviceRecord | MappedNDArray | ManagedNDArray) and is_cuda_array(obj)
