"""pycuda.gpuarray. NumPy computes, as it does for CuPy's arrays."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lanewise import _core
from lanewise._stand_ins.cupy.array import ndarray
from lanewise._stand_ins.cupy.forwarding import Host, forward
from lanewise._stand_ins.cupy.memory import MemoryPointer, UnownedMemory
from lanewise._stand_ins.pycuda._memory import DeviceAllocation
from lanewise._stand_ins.twin import HostArray
from lanewise._unsupported import unsupported


class GPUArray:
    __array_priority__ = 100
    __array_ufunc__ = None
    __hash__ = None  # type: ignore[assignment]
    _array: ndarray

    def __init__(
        self,
        shape: Any,
        dtype: Any,
        allocator: Any = None,
        base: Any = None,
        gpudata: Any = None,
        strides: Any = None,
        order: str = "C",
    ) -> None:
        pointer = None if gpudata is None else MemoryPointer(UnownedMemory(int(gpudata), 0, gpudata), 0)
        self._array = ndarray(shape, dtype, pointer, strides, order)

    @property
    def gpudata(self) -> DeviceAllocation:
        return DeviceAllocation(self._array._array())

    @property
    def ptr(self) -> int:
        return int(self.gpudata)

    @property
    def mem_size(self) -> int:
        return int(self._array._host.size)

    def get(self, ary: Any = None, pagelocked: bool = False, stream: Any = None) -> Any:
        return self._array.get(stream, "A", ary)

    def get_async(self, stream: Any = None, ary: Any = None) -> Any:
        return self._array.get(stream, "A", ary, blocking=False)

    def set(self, ary: HostArray, stream: Any = None) -> None:
        if ary.size != self.mem_size:
            raise ValueError("ary and self must be the same size")
        self._array.set(ary.reshape(self._array.shape), stream)

    set_async = set

    def fill(self, value: Any, stream: Any = None) -> GPUArray:
        self._array[...] = _inside(value)
        return self

    def mul_add(self, selffac: Any, other: GPUArray, otherfac: Any) -> Any:
        return compute("mul_add", lambda x, y: selffac * x + otherfac * y, self, other)

    def __getattr__(self, name: str) -> Any:
        if name in _FACTS:
            return _outside(getattr(self._array, name))
        if name in _METHODS:
            return functools.partial(_method(name), self)
        raise unsupported("pycuda.gpuarray.GPUArray", name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self.get(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return to_gpu, (self.get(),)


_FACTS = "T __cuda_array_interface__ dtype flags imag itemsize nbytes ndim real shape size strides".split()
_METHODS = "all any astype conj conjugate copy ravel reshape squeeze transpose view".split()


def _inside(value: Any) -> Any:
    return value._array if isinstance(value, GPUArray) else value


def _outside(value: Any) -> Any:
    if not isinstance(value, ndarray):
        return value
    array = object.__new__(GPUArray)
    array._array = value
    return array


def _method(name: str) -> Callable[..., Any]:
    def call(self: GPUArray, *arguments: Any, **keywords: Any) -> Any:
        result = getattr(self._array, name)(*map(_inside, arguments), **keywords)
        return self if result is self._array else _outside(result)

    return call


def _comparison(name: str) -> Callable[..., Any]:
    """PyCUDA's give ones and zeros of the operands' type."""
    return lambda self, other: _method(name)(self, other).astype(self.dtype)


def _add_operators() -> None:
    arithmetic = [side + name for name in "add sub mul truediv pow".split() for side in ("", "r", "i")]
    for name in [*arithmetic, *"neg abs len getitem setitem bool int float complex repr str".split()]:
        setattr(GPUArray, f"__{name}__", _method(f"__{name}__"))
    for name in "lt le eq ne gt ge".split():
        setattr(GPUArray, f"__{name}__", _comparison(f"__{name}__"))


_add_operators()
_core.twin_register(GPUArray, lambda array: array._array._array())


def compute(name: str, function: Callable[..., Any], *operands: Any, out: GPUArray | None = None) -> Any:
    result = forward(f"pycuda.{name}", function, Host.NONE, tuple(map(_inside, operands)))
    return _outside(result) if out is None else out.fill(result)


def to_gpu(ary: HostArray, allocator: Any = None, stream: Any = None) -> GPUArray:
    array = GPUArray(ary.shape, ary.dtype, order="F" if np.isfortran(ary) else "C")
    array.set(np.asarray(ary), stream)
    return array


to_gpu_async = to_gpu
empty = GPUArray


def zeros(shape: Any, dtype: Any = np.float64, allocator: Any = None, order: str = "C") -> GPUArray:
    return GPUArray(shape, dtype, order=order).fill(0)


def ones(shape: Any, dtype: Any = np.float64, allocator: Any = None, order: str = "C") -> GPUArray:
    return GPUArray(shape, dtype, order=order).fill(1)


def empty_like(other_ary: Any, dtype: Any = None, order: str = "K") -> GPUArray:
    is_fortran = order == "F" or (order != "C" and other_ary.flags.f_contiguous and not other_ary.flags.c_contiguous)
    return GPUArray(other_ary.shape, other_ary.dtype if dtype is None else dtype, order="F" if is_fortran else "C")


def zeros_like(other_ary: Any, dtype: Any = None, order: str = "K") -> GPUArray:
    return empty_like(other_ary, dtype, order).fill(0)


def ones_like(other_ary: Any, dtype: Any = None, order: str = "K") -> GPUArray:
    return empty_like(other_ary, dtype, order).fill(1)


def arange(*bounds: Any, dtype: Any = None, stream: Any = None, **named: Any) -> GPUArray:
    return to_gpu(np.arange(*bounds, dtype=dtype, **named))


def sum(a: GPUArray, dtype: Any = None, stream: Any = None, allocator: Any = None) -> Any:
    return compute("sum", lambda x: x.sum(dtype=x.dtype if dtype is None else dtype), a)


def dot(a: GPUArray, b: GPUArray, dtype: Any = None, stream: Any = None, allocator: Any = None) -> Any:
    return compute("dot", lambda x, y: np.asarray(np.dot(x.ravel("K"), y.ravel("K")), dtype), a, b)


def if_positive(criterion: GPUArray, then_: GPUArray, else_: GPUArray, out: Any = None, stream: Any = None) -> Any:
    return compute("if_positive", lambda test, x, y: np.where(test > 0, x, y), criterion, then_, else_, out=out)


def take(a: GPUArray, indices: GPUArray, out: Any = None, stream: Any = None) -> Any:
    return compute("take", np.take, a, indices, out=out)


def concatenate(arrays: Sequence[GPUArray], axis: int = 0, allocator: Any = None) -> Any:
    return compute("concatenate", lambda *each: np.concatenate(each, axis), *arrays)


def stack(arrays: Sequence[GPUArray], axis: int = 0, allocator: Any = None) -> Any:
    return compute("stack", lambda *each: np.stack(each, axis), *arrays)


class vec:
    """The dtypes of CUDA's vectors, such as `vec.float3`, and their makers, such as `vec.make_float3`."""


def _add_vectors() -> None:
    kinds = "char uchar short ushort int uint long ulong longlong ulonglong float double".split()
    for kind, code in zip(kinds, "bBhHiIlLqQfd", strict=True):
        for count in range(1, 5):
            dtype = np.dtype([(field, code) for field in "xyzw"[:count]])
            setattr(vec, f"{kind}{count}", dtype)
            setattr(vec, f"make_{kind}{count}", lambda *fields, dtype=dtype: np.array(fields, dtype))


_add_vectors()


def forwarded(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands, out=None, stream=None, allocator=None: compute(name, function, *operands, out=out)


def __getattr__(name: str) -> Any:
    if name in "all any max maximum min minimum reshape transpose".split():
        return forwarded(name, getattr(np, name))
    raise unsupported("pycuda.gpuarray", name)
