"""The array of the stand-ins for dpctl.tensor and dpnp."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from lanewise import _core
from lanewise._dpctl.memory import MemoryUSMDevice
from lanewise._unsupported import unsupported
from lanewise.sycl._devices import SyclDevice, SyclQueue

_FACTS = frozenset({"dtype", "ndim", "nbytes", "shape", "size"})
_HOST_METHODS = frozenset({"all", "any", "argmax", "argmin", "item", "max", "mean", "min", "prod", "sum", "tolist"})


def asnumpy(value: Any, order: str = "K") -> Any:
    """A NumPy array with the values of `value`."""
    return np.asarray(value, order=order)  # type: ignore[call-overload]


def _on_host(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_on_host, value))
    return np.asarray(value) if isinstance(value, usm_ndarray) else value


def _is_view(key: Any) -> bool:
    items = key if isinstance(key, tuple) else (key,)
    return all(item is None or item is ... or isinstance(item, int | np.integer | slice) for item in items)


def _converting(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda self: convert(self.item())


class _Flags(dict[str, bool]):
    c_contiguous = property(lambda self: self["C_CONTIGUOUS"])
    f_contiguous = property(lambda self: self["F_CONTIGUOUS"])


class usm_ndarray(_core.ArrayWrapper, NDArrayOperatorsMixin):
    """An array in a device's memory. Kernels use it in place; operators and reductions compute on a host copy."""

    def __init__(
        self,
        shape: Any,
        dtype: Any = None,
        *,
        buffer: str = "device",
        order: Any = "C",
        buffer_ctor_kwargs: dict[str, Any] | None = None,
    ) -> None:
        """Uninitialised, or around an array of lanewise's that is given in place of the shape."""
        if buffer not in ("device", "shared", "host"):
            raise ValueError(f"the kind of memory is 'device', 'shared' or 'host', not {buffer!r}")
        if not isinstance(shape, _core.Array):
            shape = SyclQueue((buffer_ctor_kwargs or {}).get("queue")).empty(shape, np.dtype(dtype), order)
        super().__init__(shape)
        self.usm_type = buffer

    def _like(self, value: Any) -> Any:
        """An array of ours on the same device. A single number stays as it is."""
        if isinstance(value, np.ndarray):
            value = _core.to_device(value, self._array.device.default_queue)
        return usm_ndarray(value, buffer=self.usm_type) if isinstance(value, _core.Array) else value

    device = sycl_device = property(lambda self: SyclDevice(self._array.device))
    sycl_queue = property(lambda self: SyclQueue(self._array.device))
    itemsize = property(lambda self: self.dtype.itemsize)
    strides = property(lambda self: tuple(stride // self.itemsize for stride in self._array.strides))
    flags = property(lambda self: _Flags(self._array.flags))
    T = property(lambda self: self._like(self._transposed()))
    asnumpy = asnumpy

    @property
    def usm_data(self) -> MemoryUSMDevice:
        if not self._array.is_c_contiguous() and not self._array.is_f_contiguous():
            raise unsupported("dpctl.tensor.usm_ndarray", "usm_data of an array with gaps")
        return MemoryUSMDevice(self._array.ravel("A").view(np.uint8))  # type: ignore[arg-type]

    def get_array(self) -> "usm_ndarray":
        return self

    def reshape(self, *shape: Any, order: Any = "C") -> Any:
        return self._like(self._array.reshape(*shape, order=order))

    def ravel(self, order: Any = "C") -> Any:
        return self._like(self._array.ravel(order))

    def copy(self, order: Any = "C") -> Any:
        return self._like(self._array.copy("F" if order == "F" else "C"))

    def flatten(self, order: Any = "C") -> Any:
        return self.ravel(order).copy()

    def astype(self, dtype: Any, *, copy: bool = True, **options: Any) -> Any:
        return self if not copy and self.dtype == dtype else self._like(asnumpy(self).astype(dtype, **options))

    def to_device(self, target: Any) -> "usm_ndarray":
        queue = SyclQueue(target)
        return (
            self if queue.device == self.device else usm_ndarray(queue.to_device(asnumpy(self)), buffer=self.usm_type)
        )

    def fill(self, value: Any) -> None:
        self[...] = value

    def __getitem__(self, key: Any) -> Any:
        return self._like(self._array[key] if _is_view(key) else asnumpy(self)[_on_host(key)])

    def __setitem__(self, key: Any, value: Any) -> None:
        if not _is_view(key):
            whole = asnumpy(self)
            whole[_on_host(key)] = _on_host(value)
            key, value = ..., whole
        self._array[key] = value

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self._array.__array__(dtype, copy)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
        results = getattr(ufunc, method)(*_on_host(inputs), **options, **({"out": _on_host(out)} if out else {}))
        results = results if isinstance(results, tuple) else (results,)
        for target, result in zip(out or (), results):
            target[...] = result
        results = out or tuple(map(self._like, results))
        return results if len(results) > 1 else results[0]

    def __dlpack__(self, **options: Any) -> Any:
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._array.__dlpack_device__()

    def __len__(self) -> int:
        return len(self._array)

    def __iter__(self) -> Iterator[Any]:
        return iter(asnumpy(self)) if self.ndim == 1 else (self[k] for k in range(len(self)))

    __bool__, __int__, __float__, __complex__ = map(_converting, (bool, int, float, complex))

    def __str__(self) -> str:
        return str(asnumpy(self))

    def __repr__(self) -> str:
        return repr(asnumpy(self))

    def __format__(self, specification: str) -> str:
        return format(asnumpy(self), specification)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (asnumpy(self), self.usm_type)

    def __getattr__(self, name: str) -> Any:
        if name in _FACTS:
            return getattr(self._array, name)
        if name in _HOST_METHODS:
            return lambda *arguments, **options: self._like(getattr(asnumpy(self), name)(*arguments, **options))
        raise unsupported("dpnp.ndarray", name)


def _unpickle(values: Any, usm_type: str) -> usm_ndarray:
    return usm_ndarray(_core.to_device(values), buffer=usm_type)
