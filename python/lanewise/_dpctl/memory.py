"""The stand-in for `dpctl.memory`: bytes that kernels can use."""

from typing import Any

import numpy as np

from lanewise import _core
from lanewise._unsupported import unsupported
from lanewise.sycl._devices import SyclQueue


class MemoryUSMDevice:
    """Bytes in a device's memory."""

    def __init__(self, nbytes: int | _core.Array, *, alignment: int = 0, queue: Any = None) -> None:
        self._array = nbytes if isinstance(nbytes, _core.Array) else SyclQueue(queue).empty(nbytes, np.uint8)
        self.nbytes = self.size = self._array.nbytes

    def __len__(self) -> int:
        return self.nbytes

    def copy_from_host(self, obj: Any) -> None:
        source = np.frombuffer(obj, np.uint8)
        self._array[: source.size].copy_to_device(source)

    def copy_to_host(self, obj: Any = None) -> Any:
        if obj is None:
            return self._array.copy_to_host()
        self._array.copy_to_host(np.frombuffer(obj, np.uint8)[: self.nbytes])
        return obj

    def __getattr__(self, name: str) -> Any:
        raise unsupported("dpctl.memory.MemoryUSMDevice", name)


class MemoryUSMShared(np.ndarray[Any, Any]):
    """Bytes for `numpy.ndarray(shape, dtype, buffer=...)`. Any kernel takes such an array."""

    def __new__(cls, nbytes: int, *, alignment: int = 0, queue: Any = None) -> Any:
        return super().__new__(cls, nbytes, np.uint8)

    def copy_from_host(self, obj: Any) -> None:
        source = np.frombuffer(obj, np.uint8)
        self[: source.size] = source

    def copy_to_host(self, obj: Any = None) -> Any:
        if obj is None:
            return np.array(self)
        np.frombuffer(obj, np.uint8)[: self.size] = self
        return obj


MemoryUSMHost = MemoryUSMShared


def __getattr__(name: str) -> Any:
    raise unsupported("dpctl.memory", name)
