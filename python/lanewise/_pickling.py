"""Kernels, ufuncs and device arrays on their way to other processes. Pickles name the `load_` functions."""

import functools
import io
import pickle
import sys
from types import FunctionType
from typing import Any

import cloudpickle
import numpy as np

from lanewise import _core, _overloads, _source
from lanewise._kernel import Kernel

# Code objects and syntax trees differ between versions of Python.
_FORMAT = (1, *sys.version_info[:2])


def reduce_kernel(kernel: Kernel) -> str | tuple[Any, ...]:
    if _is_importable(kernel):
        return kernel.__qualname__
    file = io.BytesIO()
    pickler = _Pickler(file)
    try:
        pickler.dump(kernel)
    except (TypeError, pickle.PicklingError) as error:
        raise pickle.PicklingError(f"{kernel.__name__} captures a value that cannot be pickled: {error}") from error
    # The other process may lack the file or the notebook, or have another under that name.
    pickler.dump([(function, _source.find(function)) for function in pickler.functions])
    return load_kernel, (_FORMAT, file.getvalue(), pickler.has_device_arrays)


def load_kernel(format_: tuple[int, ...], contents: bytes, has_device_arrays: bool) -> Kernel:
    if format_ != _FORMAT:
        raise pickle.UnpicklingError(
            f"this kernel was pickled under Python {format_[1]}.{format_[2]} or by a later lanewise\n"
            "help: use the same versions on both sides, or lanewise.save_kernels"
        )
    # Kernels write to such arrays, so each task must get its own.
    return _load(contents) if has_device_arrays else _load_once(contents)


def load_array(contents: Any, filter_: str) -> _core.Array:
    try:
        device = _core.Device(filter_)
    except _core.DeviceError:
        device = _core.Device()
    with device:
        return _core.to_device(contents)


def load_blank_kernel(kind: Any) -> Any:
    """Its attributes follow, since they may lead back to it. It is typed at its first launch."""
    kernel = kind.__new__(kind)
    if isinstance(kernel, _core.Dispatcher):
        _core.Dispatcher.__init__(kernel)
    return kernel


def _is_importable(kernel: Kernel) -> bool:
    module = kernel.__module__
    by_value = {"__main__", "__mp_main__", *cloudpickle.list_registry_pickle_by_value()}
    if any(f"{module}.".startswith(f"{name}.") for name in by_value):
        return False
    found: Any = sys.modules.get(module)
    for name in kernel.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is kernel


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Takes a kernel with all that it refers to, and notes the functions that go by value."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.functions: list[FunctionType] = []
        self.has_device_arrays = False

    def reducer_override(self, value: Any) -> Any:
        kind: Any = type(value)
        if kind.__reduce__ is Kernel.__reduce__ and not _is_importable(value):
            return load_blank_kernel, (kind,), vars(value)
        self.has_device_arrays |= hasattr(kind, "__dlpack__") and not isinstance(value, np.ndarray)
        if isinstance(value, FunctionType):
            _overloads.read_numbas_registry()
        reduced = super().reducer_override(value)
        if isinstance(value, FunctionType) and reduced is not NotImplemented:
            self.functions.append(value)
        return reduced


def _load(contents: bytes) -> Kernel:
    unpickler = pickle.Unpickler(io.BytesIO(contents))
    kernel: Kernel = unpickler.load()
    _source.received.update(unpickler.load())
    return kernel


# A pool sends the kernel with every task, and a worker should compile it only once.
_load_once = functools.lru_cache(maxsize=64)(_load)
