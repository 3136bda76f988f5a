"""The functions of `cupy` that NumPy lacks, or that differ from NumPy's in more than where they run."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from lanewise import _core
from lanewise._stand_ins import twin
from lanewise._stand_ins.cupy import memory
from lanewise._stand_ins.cupy.array import flatiter, ndarray, ufunc
from lanewise._stand_ins.cupy.forwarding import Function, Host, forward, forwarded, refuse
from lanewise._stand_ins.cupy.residents import Resident, ResidentArray
from lanewise.cuda import is_cuda_array

__all__ = [
    "allclose",
    "argsort",
    "array",
    "array_equal",
    "array_equiv",
    "asanyarray",
    "asarray",
    "asnumpy",
    "astype",
    "c_",
    "clear_memo",
    "copyto",
    "count_nonzero",
    "empty",
    "empty_like",
    "flatiter",
    "fromDlpack",
    "from_dlpack",
    "fuse",
    "get_array_module",
    "get_default_memory_pool",
    "get_default_pinned_memory_pool",
    "is_available",
    "load",
    "memoize",
    "mgrid",
    "ndarray",
    "ogrid",
    "put",
    "r_",
    "show_config",
    "take",
    "ufunc",
    "vectorize",
]


def _holds_device_arrays(value: object) -> bool:
    while isinstance(value, list | tuple) and value:
        if any(isinstance(each, ResidentArray) for each in value):
            return True
        value = value[0]
    return False


def array(
    obj: Any,
    dtype: Any = None,
    copy: bool | None = True,
    order: Any = "K",
    subok: bool = False,
    ndmin: int = 0,
    *,
    blocking: bool = False,
) -> Any:
    if subok:
        raise NotImplementedError("subok is not supported")
    order = order or "K"
    if not isinstance(obj, ndarray | list | tuple) and type(obj) is not np.ndarray and is_cuda_array(obj):
        obj = ndarray._borrowing(obj)
    if isinstance(obj, ndarray) or _holds_device_arrays(obj):
        if isinstance(obj, list | tuple) and any(isinstance(each, int | float | complex) for each in obj):
            raise TypeError("an array cannot be made from a mixture of device arrays and numbers")
        result = forward("cupy.array", np.array if copy else np.asarray, Host.NONE, (obj, dtype), {"order": order})
    else:
        result = ndarray._uploading(np.asarray(obj, None if isinstance(obj, np.ndarray) else dtype), dtype, order)
    return result[(None,) * (ndmin - result.ndim)] if result.ndim < ndmin else result


def asarray(a: Any, dtype: Any = None, order: Any = None, *, copy: bool | None = None, blocking: bool = False) -> Any:
    result = a if type(a) is ndarray and dtype is order is None and not copy else array(a, dtype, copy, order)
    if copy is False and result is not a and not (is_cuda_array(a) and result._bytes == 0):
        raise ValueError("Unable to avoid copy while creating an array as requested.")
    return result


asanyarray = asarray


def asnumpy(a: Any, stream: Any = None, order: Any = "C", out: Any = None, *, blocking: bool = True) -> Any:
    if isinstance(a, ndarray) or is_cuda_array(a):
        return asarray(a).get(stream, order, out, blocking)
    if out is None:
        return np.asarray(a, order=order)
    out[...] = a
    return out


def from_dlpack(array: Any, *, device: object = None, copy: bool | None = None) -> Any:
    if not hasattr(array, "__dlpack__"):
        array = twin.device_array_in(array)
    if not is_cuda_array(array):
        raise TypeError("CuPy cannot view an array that is on the host; cupy.asarray copies it to the device")
    return asarray(array, copy=copy)


fromDlpack = from_dlpack


def empty(shape: Any, dtype: Any = float, order: str = "C") -> ndarray:
    return ndarray(shape, dtype, order=order)


def empty_like(prototype: Any, dtype: Any = None, order: Any = "K", subok: None = None, shape: Any = None) -> ndarray:
    host = prototype._host if isinstance(prototype, ndarray) else prototype
    return ndarray._unwritten(np.empty_like(host, dtype, order, False, shape))


def copyto(dst: Any, src: Any, casting: str = "same_kind", where: Any = None) -> None:
    if isinstance(src, np.ndarray):
        if src.size != 1:
            raise ValueError("non-scalar numpy.ndarray cannot be used for copyto; cupy.asarray copies it to the device")
        src = src.flat[0]
    forward("cupy.copyto", np.copyto, Host.NOT_EVEN_LISTS, (dst, src, casting, True if where is None else where))


def load(file: Any, mmap_mode: Any = None, allow_pickle: Any = None) -> Any:
    loaded = np.load(file, mmap_mode, bool(allow_pickle))
    return array(loaded) if isinstance(loaded, np.ndarray) else _Archive(loaded)


class _Archive:
    def __init__(self, npz_file: Any) -> None:
        self.npz_file, self.close = npz_file, npz_file.close

    def __enter__(self) -> _Archive:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getitem__(self, key: str) -> Any:
        return array(self.npz_file[key])


def _by_method(name: str) -> Function:
    def call(a: Any, *arguments: Any, **keywords: Any) -> Any:
        if not isinstance(a, ndarray | np.ndarray):
            refuse(a)
        return getattr(a, name)(*arguments, **keywords)

    call.__name__ = call.__qualname__ = name
    return call


argsort, astype, put, take = map(_by_method, ("argsort", "astype", "put", "take"))


def _giving_an_array(name: str) -> Function:
    host = getattr(np, name)
    return forwarded(
        f"cupy.{name}",
        lambda *arguments, **keywords: np.asarray(host(*arguments, **keywords)),
        Host.ALL if name == "allclose" else Host.NONE,
    )


allclose, array_equal, array_equiv, count_nonzero = map(
    _giving_an_array, ("allclose", "array_equal", "array_equiv", "count_nonzero")
)


class _Indexed:
    def __init__(self, name: str) -> None:
        self._name, self._host = f"cupy.{name}", getattr(np, name)

    def __getitem__(self, key: Any) -> Any:
        return forward(self._name, self._host.__getitem__, Host.ALL, (key,))


c_, r_, mgrid, ogrid = map(_Indexed, ("c_", "r_", "mgrid", "ogrid"))


def vectorize(pyfunc: Function, otypes: Any = None, doc: str | None = None, cache: bool = False) -> Function:
    """The function is called for each element, in Python."""
    return forwarded("cupy.vectorize", np.vectorize(lambda *items: _item(pyfunc(*items)), otypes, doc), Host.NONE)


def _item(value: Any) -> Any:
    return value._host[()] if isinstance(value, ndarray) else value


def get_array_module(*args: object) -> Any:
    return importlib.import_module("cupy") if any(isinstance(each, Resident) for each in args) else np


def fuse(*functions: Function, kernel_name: str | None = None) -> Any:
    """The operations run one by one, with the same results."""
    return functions[0] if functions else lambda function: function


_memos: list[Any] = []


def memoize(for_each_device: bool = False) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        _memos.append(functools.cache(function))
        return _memos[-1]  # type: ignore[no-any-return]

    return decorate


def clear_memo() -> None:
    for memo in _memos:
        memo.cache_clear()


def is_available() -> bool:
    return True


def get_default_memory_pool() -> memory.MemoryPool:
    return memory.default_pool


def get_default_pinned_memory_pool() -> memory.PinnedMemoryPool:
    return memory.default_pinned_pool


def show_config() -> None:
    print(f"CuPy: lanewise {_core.__version__} stands in for it, with NumPy {np.__version__} on {twin.DEVICE.name}")
