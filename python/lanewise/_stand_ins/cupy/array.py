"""cupy.ndarray and cupy.ufunc."""

from __future__ import annotations

import importlib
import operator
from collections.abc import Iterator
from typing import Any, NoReturn, Self

import numpy as np

from lanewise import _core
from lanewise._stand_ins import twin
from lanewise._stand_ins.cupy import indexing, memory
from lanewise._stand_ins.cupy.forwarding import Classes, Function, Host, allocate, download, forward, refuse, upload
from lanewise._stand_ins.cupy.residents import OutOfMemoryError, Resident, ResidentArray
from lanewise._stand_ins.cupy.streams import Device, current

_OPERAND = Host.NOT_EVEN_LISTS


class ndarray(ResidentArray):
    """An array in the device's memory."""

    __slots__ = ()
    __array_priority__ = 100
    __hash__ = None  # type: ignore[assignment]

    def __new__(cls, shape: Any, dtype: Any = float, memptr: Any = None, strides: Any = None, order: Any = "C") -> Self:
        if memptr is not None and memptr.ptr:
            return cls._viewing(twin.view_at(memptr.ptr, shape, dtype, strides, order, current.stream), None)
        try:
            return cls._unwritten(allocate(np.ndarray, shape, dtype, None, 0, strides, order))
        except MemoryError as error:
            raise OutOfMemoryError(str(error)) from None

    def __init__(self, *_arguments: Any, **_keywords: Any) -> None:
        pass

    def __class_getitem__(cls, _parameters: object) -> type[Self]:
        return cls

    @classmethod
    def _unwritten(cls, host: twin.HostArray) -> Self:
        array = cls._owning(host)
        if _core.twin_is_observed():
            array._array(is_unwritten=True)
        return array

    @classmethod
    def _borrowing(cls, other: object) -> Self:
        return cls._viewing(twin.borrow(other, current.stream), None)

    @classmethod
    def _uploading(cls, source: twin.HostArray, dtype: Any = None, order: Any = "K") -> Self:
        native = np.dtype(source.dtype if dtype is None else dtype).newbyteorder("=")
        array = cls._owning(allocate(np.empty_like, source, native, order, False))
        upload(array, source, current.stream)
        return array

    @property
    def shape(self) -> tuple[int, ...]:
        shape: tuple[int, ...] = self._host.shape
        return shape

    @shape.setter
    def shape(self, shape: Any) -> None:
        view = self._host.reshape(shape)
        if view.size and not np.may_share_memory(view, self._host):
            raise AttributeError("Incompatible shape for in-place modification")
        self._host, self._ours = view, None

    @property
    def device(self) -> Device:
        return Device()

    @property
    def data(self) -> memory.MemoryPointer:
        return memory.pointer_to(self._array())

    @property
    def flat(self) -> flatiter:
        return flatiter(self)

    def get(self, stream: Any = None, order: str = "C", out: Any = None, blocking: bool = True) -> Any:
        if out is not None:
            self._check_host_twin(out)
        return download(self, out, order, stream, blocking)

    def set(self, arr: twin.HostArray, stream: Any = None) -> None:
        self._check_host_twin(arr)
        if not (self._host.flags.c_contiguous or self._host.flags.f_contiguous):
            raise RuntimeError("Cannot set to non-contiguous array")
        upload(self, arr, stream or current.stream)

    def _check_host_twin(self, other: object) -> None:
        if not isinstance(other, np.ndarray):
            raise TypeError(f"expected a numpy.ndarray, but got {type(other)}")
        if other.dtype != self._host.dtype:
            raise TypeError(f"the dtypes differ: {other.dtype} on the host and {self._host.dtype} on the device")
        if other.shape != self.shape:
            raise ValueError(f"Shape mismatch: {other.shape} on the host and {self.shape} on the device")

    def astype(self, dtype: Any, order: str = "K", casting: Any = None, subok: Any = None, copy: bool = True) -> Any:
        if casting is not None or subok is not None:
            raise TypeError("casting and subok are not supported yet")
        return forward(
            "cupy.ndarray.astype", np.ndarray.astype, Host.ALL, (self, dtype, order or "K", "unsafe", True, copy)
        )

    def view(self, dtype: Any = None, type: Any = None) -> Any:
        return self._view(self._host.view() if dtype is None else self._host.view(dtype), type)

    def reshape(self, *shape: Any, order: Any = "C") -> Any:
        return forward("cupy.reshape", lambda host: host.reshape(*shape, order=order), Host.NONE, (self,))

    def take(self, indices: Any, axis: int | None = None, out: Any = None) -> Any:
        return forward("cupy.take", np.take, Host.ALL, (self, indices, axis), {"out": out, "mode": "wrap"})

    def put(self, indices: Any, values: Any, mode: str = "wrap") -> None:
        forward("cupy.put", np.put, Host.ALL, (self, indices, values, mode))

    def argsort(self, axis: int | None = -1, kind: Any = None) -> Any:
        return forward("cupy.argsort", np.argsort, Host.NONE, (self, axis, "stable"))

    def scatter_add(self, slices: Any, value: Any) -> None:
        forward("cupyx.scatter_add", np.add.at, Host.ALL, (self, slices, value))

    def _number(self) -> Any:
        if self._host.size != 1:
            raise TypeError("only an array of one element can be converted to a Python scalar")
        return download(self).item()

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __len__(self) -> int:
        return len(self._host)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    __getitem__ = indexing.get_item
    __setitem__ = indexing.set_item

    def __copy__(self) -> Any:
        return forward("cupy.copy", np.copy, Host.NONE, (self,))

    def __deepcopy__(self, _memo: object) -> Any:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module("cupy").array, (self.get(order="A"),)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Use `.get()` to make one explicitly.")

    def __array_ufunc__(self, function: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        if any(_outranks(each) for each in inputs):
            return NotImplemented
        for module in ("cupy", "cupyx.scipy.special"):
            ours = getattr(importlib.import_module(module), function.__name__, None)
            if ours is not None:
                return getattr(ours, method)(*inputs, **keywords)
        return NotImplemented

    def __array_function__(self, function: Function, kinds: Any, arguments: Any, keywords: Any) -> Any:
        if not all(issubclass(kind, ndarray | np.ndarray) for kind in kinds):
            return NotImplemented
        found: Any = importlib.import_module("cupy")
        for name in (*function.__module__.split(".")[1:], function.__name__):
            found = getattr(found, name, None)
        return NotImplemented if found is None or found is function else found(*arguments, **keywords)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return self._array().__cuda_array_interface__

    def __dlpack__(self, **options: Any) -> Any:
        return twin.export_dlpack(self._array(), **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, 0

    def toDlpack(self) -> Any:
        return self.__dlpack__()


class flatiter:
    def __init__(self, base: ndarray) -> None:
        self.base = base

    def __len__(self) -> int:
        return int(self.base._host.size)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        return forward("cupy.flatiter", lambda host, index: host.flat[index], Host.ALL, (self.base, key))

    def __setitem__(self, key: Any, value: Any) -> None:
        forward("cupy.flatiter", lambda host, *item: host.flat.__setitem__(*item), Host.ALL, (self.base, key, value))


class ufunc:
    """NumPy's or SciPy's, for device arrays and numbers."""

    def __init__(self, name: str, host: np.ufunc) -> None:
        self._name, self._host = name, host
        self.__module__, _, self.__name__ = name.rpartition(".")
        self.name, self.__doc__ = f"cupy_{host.__name__}", host.__doc__
        self.nin, self.nout, self.nargs, self.types = host.nin, host.nout, host.nargs, host.types

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        for each in arguments:
            if type(each) is not ndarray and _outranks(each) and getattr(each, "__array_ufunc__", None):
                return self._host(*arguments, **keywords)
        return forward(self._name, self._host, _OPERAND, arguments, keywords)

    def __getattr__(self, method: str) -> Function:
        if method not in ("accumulate", "at", "outer", "reduce", "reduceat"):
            raise AttributeError(f"'cupy.ufunc' object has no attribute {method!r}")
        name, host = f"{self._name}.{method}", getattr(self._host, method)
        return lambda *arguments, **keywords: forward(name, host, Host.ALL_BUT_FIRST, arguments, keywords)

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return f"<ufunc '{self.name}'>"


def _outranks(other: object) -> bool:
    """Whether an operand is left to do the operation itself, as those of xarray, dask and sparse matrices are."""
    if isinstance(other, ndarray | float | int | np.ndarray | np.generic):
        return False
    return (
        isinstance(other, Resident)
        or hasattr(other, "__array_ufunc__")
        or getattr(other, "__array_priority__", 0) > 100
    )


def _operator(special: str, in_place: bool = False) -> Function:
    name, host = f"cupy.ndarray.{special}", getattr(np.ndarray, special)

    def method(self: ndarray, other: Any) -> Any:
        if type(other) is not ndarray and _outranks(other):
            return NotImplemented
        return forward(name, host, _OPERAND, (self, other), None, in_place)

    return method


def _method(special: str, host: Host) -> Function:
    name, function = f"cupy.ndarray.{special}", getattr(np.ndarray, special)
    return lambda *arguments, **keywords: forward(name, function, host, arguments, keywords)


def _on_host(name: str) -> Function:
    return lambda self, *arguments, **keywords: getattr(download(self), name)(*arguments, **keywords)


def _part(name: str) -> property:
    def write(self: ndarray, value: Any) -> None:
        if name == "imag" and self._host.dtype.kind != "c":
            raise TypeError("cupy.ndarray does not have imaginary part to set")
        if isinstance(value, np.ndarray):
            refuse(value)
        getattr(self, name)[...] = value

    read = operator.attrgetter(name)
    return property(lambda self: forward(f"cupy.{name}", read, Host.NONE, (self,)), write if name.islower() else None)


def _add_members() -> None:
    members: dict[str, Any] = {}
    for name in "add sub mul truediv floordiv mod pow matmul lshift rshift and or xor".split():
        members |= {special: _operator(special) for special in (f"__{name}__", f"__r{name}__")}
        members[f"__i{name}__"] = _operator(f"__i{name}__", in_place=True)
    members |= {f"__{name}__": _operator(f"__{name}__") for name in "lt le eq ne gt ge divmod rdivmod".split()}
    strict = """__neg__ __pos__ __abs__ __invert__ all any argmax argmin argpartition choose clip conj conjugate copy
        cumprod cumsum diagonal dot flatten max mean min nonzero partition prod ravel round searchsorted sort
        squeeze std sum swapaxes trace var"""
    members |= {name: _method(name, Host.NONE) for name in strict.split()}
    members |= {name: _method(name, Host.ALL) for name in "compress fill repeat transpose".split()}
    members["ptp"] = lambda *arguments, **keywords: forward("cupy.ptp", np.ptp, Host.NONE, arguments, keywords)
    on_host = "__bool__ __repr__ __str__ __format__ item tolist tobytes tofile dump dumps"
    members |= {name: _on_host(name) for name in on_host.split()}
    facts = "dtype flags itemsize nbytes ndim size strides"
    members |= {name: property(operator.attrgetter(f"_host.{name}")) for name in facts.split()}
    members |= {name: _part(name) for name in ("real", "imag", "T", "mT")}
    del members["__imatmul__"]
    for name, member in members.items():
        setattr(ndarray, name, member)


_add_members()
ndarray.__module__ = ufunc.__module__ = flatiter.__module__ = "cupy"
Classes.array = ndarray
