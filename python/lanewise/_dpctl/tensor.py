"""The stand-in for `dpctl.tensor`: making arrays on a device, and getting them back."""

import builtins
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import (
    complex64,
    complex128,
    dtype,
    e,
    finfo,
    float16,
    float32,
    float64,
    iinfo,
    inf,
    int8,
    int16,
    int32,
    int64,
    nan,
    newaxis,
    pi,
    uint8,
    uint16,
    uint32,
    uint64,
)

from lanewise import _core
from lanewise._dpctl._array import asnumpy, usm_ndarray
from lanewise._unsupported import unsupported
from lanewise.sycl._devices import SyclQueue

bool = np.bool_


def _place(model: Any, options: dict[str, Any]) -> tuple[SyclQueue, str]:
    """Takes the queue and the kind of memory out of `options`. What they leave open comes from `model`."""
    queue, device, usm_type = (options.pop(name, None) for name in ("sycl_queue", "device", "usm_type"))
    if isinstance(model, usm_ndarray):
        device, usm_type = device or model.device, usm_type or model.usm_type
    return SyclQueue(queue or device), usm_type or "device"


def _uploading(make: Callable[..., Any]) -> Callable[..., Any]:
    """NumPy's function `make`, with its result on a device."""

    @functools.wraps(make, assigned=("__name__",), updated=())
    def create(*arguments: Any, **options: Any) -> usm_ndarray:
        queue, usm_type = _place(arguments[0] if arguments else None, options)
        return usm_ndarray(_core.to_device(np.asarray(make(*arguments, **options)), queue), buffer=usm_type)

    return create


def empty(shape: Any, dtype: Any = None, order: Any = "C", **options: Any) -> usm_ndarray:
    queue, usm_type = _place(None, options)
    if options:
        raise TypeError(f"empty() has no parameter {next(iter(options))!r}")
    return usm_ndarray(shape, dtype, buffer=usm_type, order=order or "C", buffer_ctor_kwargs={"queue": queue})


def full(shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C", **options: Any) -> usm_ndarray:
    array = empty(shape, np.asarray(fill_value).dtype if dtype is None else dtype, order, **options)
    array.fill(fill_value)
    return array


def zeros(shape: Any, dtype: Any = None, order: Any = "C", **options: Any) -> usm_ndarray:
    return full(shape, 0.0, dtype, order, **options)


def ones(shape: Any, dtype: Any = None, order: Any = "C", **options: Any) -> usm_ndarray:
    return full(shape, 1.0, dtype, order, **options)


def empty_like(x: Any, dtype: Any = None, order: Any = "K", shape: Any = None, **options: Any) -> usm_ndarray:
    queue, usm_type = _place(x, options)
    x = x if hasattr(x, "flags") else np.asarray(x)
    if order in (None, "K", "A"):
        order = "F" if x.flags["F_CONTIGUOUS"] and not x.flags["C_CONTIGUOUS"] else "C"
    shape, dtype = x.shape if shape is None else shape, x.dtype if dtype is None else dtype
    return empty(shape, dtype, order, sycl_queue=queue, usm_type=usm_type, **options)


def full_like(x: Any, fill_value: Any, *arguments: Any, **options: Any) -> usm_ndarray:
    array = empty_like(x, *arguments, **options)
    array.fill(fill_value)
    return array


def zeros_like(x: Any, *arguments: Any, **options: Any) -> usm_ndarray:
    return full_like(x, 0, *arguments, **options)


def ones_like(x: Any, *arguments: Any, **options: Any) -> usm_ndarray:
    return full_like(x, 1, *arguments, **options)


def asarray(obj: Any, dtype: Any = None, *, copy: builtins.bool | None = None, order: Any = "K", **options: Any) -> Any:
    queue, usm_type = _place(obj, options)
    if isinstance(obj, usm_ndarray) and not copy and (queue.device, usm_type) == (obj.device, obj.usm_type):
        is_ordered = order not in ("C", "F") or obj.flags[f"{order}_CONTIGUOUS"]
        if is_ordered and (dtype is None or obj.dtype == dtype):
            return obj
    return from_numpy(obj, dtype, order=order, sycl_queue=queue, usm_type=usm_type, **options)


def reshape(x: usm_ndarray, shape: Any, order: Any = "C") -> Any:
    return x.reshape(shape, order=order)


def astype(x: usm_ndarray, dtype: Any, **options: Any) -> Any:
    return x.astype(dtype, **options)


def copy(x: usm_ndarray, order: Any = "C") -> Any:
    return x.copy(order)


arange = _uploading(np.arange)
eye = _uploading(np.eye)
from_numpy = _uploading(np.asarray)
linspace = _uploading(np.linspace)
to_numpy = asnumpy

__all__ = [name for name in dir() if name[0] != "_"]
__all__ = sorted({*__all__} - {"Any", "Callable", "SyclQueue", "builtins", "functools", "np", "unsupported"})


def __getattr__(name: str) -> Any:
    raise unsupported("dpctl.tensor", name)
