"""What stands for NumPy's and SciPy's objects on the device, and how the runtime gets to see their memory."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from lanewise import _core
from lanewise._stand_ins.cupy.streams import current
from lanewise._stand_ins.twin import HostArray, Loan

_UNIT = 512  # in which CuPy's pool counts


class OutOfMemoryError(MemoryError): ...


class _Usage:
    __slots__ = "limit", "peak", "used"

    def __init__(self) -> None:
        self.used = self.peak = self.limit = 0


usage = _Usage()


class Resident:
    """`_host` is the NumPy or SciPy object that it stands for, which the program never sees."""

    __slots__ = "__weakref__", "_host"
    _host: Any


class ResidentArray(Resident):
    __slots__ = "_bytes", "_ours", "base"
    _bytes: int
    _ours: _core.Array | None
    base: ResidentArray | None

    @classmethod
    def _owning(cls, host: HostArray, _usage: _Usage = usage) -> Self:
        if host.dtype.char not in "?bBhHiIlLqQefdFDV" and host.dtype.name != "bfloat16":
            raise ValueError(f"Unsupported dtype {host.dtype}")
        size = -(-host.nbytes // _UNIT) * _UNIT
        used = _usage.used + size
        if used > _usage.peak:
            if 0 < _usage.limit < used:
                raise OutOfMemoryError(
                    f"Out of memory allocating {size:,} bytes (limit set to: {_usage.limit:,} bytes)."
                )
            _usage.peak = used
        _usage.used = used
        array = object.__new__(cls)
        array._host, array._bytes, array._ours, array.base = host, size, None, None
        return array

    @classmethod
    def _viewing(cls, host: HostArray, base: ResidentArray | None) -> Self:
        array = object.__new__(cls)
        array._host, array._bytes, array._ours, array.base = host, 0, None, base
        return array

    def _view(self, host: HostArray, kind: type[ResidentArray] | None = None) -> ResidentArray:
        view = (kind or type(self))._viewing(host, self if self.base is None else self.base)
        view.__array_finalize__(self)
        return view

    def __array_finalize__(self, obj: object) -> None:
        """For subclasses."""

    def __del__(self, _usage: _Usage = usage) -> None:
        _usage.used -= self._bytes

    def _array(self, is_unwritten: bool = False) -> _core.Array:
        """As the runtime's array, bound to the current stream."""
        stream, ours = current.stream, self._ours
        if ours is None:
            if self.base is not None:
                self.base._array()  # Tools know memory by an object, which must live as long as all its views.
            host = self._host
            memory = _memory_of(host, stream if is_unwritten else None)
            ours = self._ours = _core.twin_view(memory, host.ctypes.data, host.shape, host.strides, host.dtype, stream)
        return ours if ours.stream is stream else ours.bind(stream)


def _memory_of(view: HostArray, unwritten_on: _core.Queue | None) -> _core.Array:
    owner = link = view
    while (link := getattr(link, "base", None)) is not None:  # type: ignore[assignment]
        if isinstance(link, Loan):
            return link.memory
        owner = link if isinstance(link, np.ndarray) else owner
    reaches = [(extent - 1) * stride for extent, stride in zip(owner.shape, owner.strides)]
    first = owner.ctypes.data + sum(min(reach, 0) for reach in reaches)
    return _core.twin_memory(first, owner.size and sum(map(abs, reaches)) + owner.itemsize, owner, unwritten_on)


_core.twin_register(ResidentArray, ResidentArray._array)
