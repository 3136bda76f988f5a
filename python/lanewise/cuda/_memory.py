"""numba's ways to allocate arrays."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Literal, TypeAlias

import numpy as np

from lanewise import _core
from lanewise.cuda._streams import StreamLike

Shape: TypeAlias = int | Sequence[int]
Strides: TypeAlias = Sequence[int] | None
Order: TypeAlias = Literal["C", "F"]
HostArray: TypeAlias = "np.ndarray[Any, Any]"


class _HostAndDeviceArray(np.ndarray[Any, Any]):
    """A NumPy array that kernels use in place. As with any device array, a launch does not wait."""

    stream: StreamLike = 0

    def __array_finalize__(self, original: Any) -> None:
        self.stream = getattr(original, "stream", 0)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What NumPy computes from the array is in ordinary memory."""
        return array[()] if return_scalar else array

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        try:
            return _core.as_array(self).bind(self.stream).__cuda_array_interface__
        except TypeError:  # a copy has the class of its original, but not its memory
            raise AttributeError("this array is in ordinary host memory") from None

    def copy_to_host(self, ary: "HostArray | None" = None, stream: StreamLike = 0) -> HostArray:
        return _core.as_array(self).copy_to_host(ary, stream)

    def copy_to_device(self, ary: Any, stream: StreamLike = 0) -> None:
        _core.as_array(self).copy_to_device(ary, stream)


class MappedNDArray(_HostAndDeviceArray):
    """Pinned host memory that the device can address."""


class ManagedNDArray(_HostAndDeviceArray):
    """Memory that moves between the host and the device as they touch it."""


def _layout_like(array: Any) -> tuple[tuple[int, ...], Any, Strides, Order]:
    """The shape, element type, strides and order of a dense array whose axes are ordered like those of `array`."""
    if not isinstance(array, np.ndarray | _core.Array):
        array = _core.as_array(array, sync=False)
    if array.flags["C_CONTIGUOUS"] or array.flags["F_CONTIGUOUS"]:
        return array.shape, array.dtype, None, "C" if array.flags["C_CONTIGUOUS"] else "F"
    strides, step = [0] * array.ndim, array.dtype.itemsize
    for axis in sorted(range(array.ndim), key=lambda axis: (abs(array.strides[axis]), -axis)):
        strides[axis] = step
        step *= array.shape[axis]
    return array.shape, array.dtype, strides, "C"


def device_array(
    shape: Shape, dtype: Any = np.float64, strides: Strides = None, order: Order = "C", stream: StreamLike = 0
) -> _core.Array:
    """An uninitialised array on the device."""
    return _core.Array(shape, strides, dtype, stream, order)


def pinned_array(shape: Shape, dtype: Any = np.float64, strides: Strides = None, order: Order = "C") -> HostArray:
    """An uninitialised NumPy array in page-locked memory, which a GPU copies faster."""
    return _core.host_array("pinned", shape, dtype, strides, order)


def mapped_array(
    shape: Shape,
    dtype: Any = np.float64,
    strides: Strides = None,
    order: Order = "C",
    stream: StreamLike = 0,
    portable: bool = False,
    wc: bool = False,
) -> MappedNDArray:
    """An uninitialised array in host memory that kernels use in place."""
    array = _core.host_array("mapped", shape, dtype, strides, order).view(MappedNDArray)
    array.stream = stream
    return array


def managed_array(
    shape: Shape,
    dtype: Any = np.float64,
    strides: Strides = None,
    order: Order = "C",
    stream: StreamLike = 0,
    attach_global: bool = True,
) -> ManagedNDArray:
    """An uninitialised array in unified memory."""
    array = _core.host_array("managed", shape, dtype, strides, order).view(ManagedNDArray)
    array.stream = stream
    return array


def device_array_like(ary: Any, stream: StreamLike = 0) -> _core.Array:
    """An uninitialised array on the device, with the shape, type and order of `ary`."""
    return device_array(*_layout_like(ary), stream)


def pinned_array_like(ary: Any) -> HostArray:
    """As `pinned_array`, with the shape, type and order of `ary`."""
    return pinned_array(*_layout_like(ary))


def mapped_array_like(ary: Any, stream: StreamLike = 0, portable: bool = False, wc: bool = False) -> MappedNDArray:
    """As `mapped_array`, with the shape, type and order of `ary`."""
    return mapped_array(*_layout_like(ary), stream, portable, wc)


@contextmanager
def _pins(arrays: Sequence[HostArray], mapped: bool) -> Iterator[None]:
    with ExitStack() as stack:
        for array in arrays:
            stack.callback(_core.Pin(array, mapped).release)
        yield


@contextmanager
def pinned(*arylist: HostArray) -> Iterator[None]:
    """Keep NumPy arrays page-locked inside the block."""
    with _pins(arylist, mapped=False):
        yield


@contextmanager
def mapped(*arylist: HostArray, stream: StreamLike = 0) -> Iterator[_core.Array | list[_core.Array]]:
    """Give device views of NumPy arrays, valid inside the block."""
    with _pins(arylist, mapped=True):
        views = [_core.as_array(array).bind(stream) for array in arylist]
        yield views[0] if len(views) == 1 else views


def is_cuda_array(obj: object) -> bool:
    """Whether `obj` is a device array: one of ours, on any back end, or one that offers the CUDA array interface."""
    if isinstance(obj, _HostAndDeviceArray):
        try:
            obj = _core.as_array(obj, sync=False)
        except TypeError:  # a copy has the class of its original, but not its memory
            return False
    ours = isinstance(obj, _core.Array | _core.DeviceRecord)
    return ours or _core.twin_takes(obj) or hasattr(obj, "__cuda_array_interface__")
