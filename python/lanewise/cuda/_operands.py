"""The arrays of one call of a ufunc or a reduction: ordered with their streams, converted, and kept apart."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from lanewise import _core
from lanewise.cuda._loops import Loop, Operand
from lanewise.cuda._memory import device_array, is_cuda_array
from lanewise.cuda._streams import StreamLike, queue_of

PYTHON_NUMBERS = (bool, int, float, complex)


def operand_of(value: Any) -> Any:
    """A number, a NumPy array or one of ours. Use another library's array only inside `in_stream_order`."""
    if value is None or isinstance(value, _core.Array | np.generic) or type(value) in PYTHON_NUMBERS:
        return value
    if not is_cuda_array(value):
        if type(value) is not np.ndarray and isinstance(value, np.ma.MaskedArray):
            raise _core.Error("masked arrays are not supported\nhelp: pass a.filled(), or a.data and a.mask apart")
        return np.asarray(value)
    view = _core.as_array(value, sync=False)
    # A library that names no stream has ordered its work before the default one.
    return view if view.stream else view.bind(view.device.default_queue)


@contextmanager
def in_stream_order(operands: Sequence[Any], stream: StreamLike) -> Iterator[None]:
    """Puts the block's work on `stream` after what the operands' own streams have, and before what they get later."""
    bound = [value for value in operands if isinstance(value, _core.Array) and value.stream]
    if not bound:
        yield
        return
    with bound[0].device:
        queue = queue_of(stream)
    others = [other for other in (queue_of(value.stream) for value in bound) if other != queue]
    for other in others:
        queue.barrier([other.barrier()])
    try:
        yield
    finally:
        for other in others:
            other.barrier([queue.barrier()])


def _address(array: Any) -> int:
    return int(array.address if isinstance(array, _core.Array) else array.__array_interface__["data"][0])


def is_same_view(a: Any, b: Any) -> bool:
    return (_address(a), a.shape, a.strides, a.dtype.itemsize) == (_address(b), b.shape, b.strides, b.dtype.itemsize)


def may_overlap(a: Any, b: Any) -> bool:
    return all(isinstance(each, np.ndarray | _core.Array) for each in (a, b)) and _core.may_overlap(a, b)


def empty_like(array: Any, dtype: np.dtype[Any], stream: StreamLike) -> Any:
    if not isinstance(array, _core.Array):
        return np.empty(array.shape, dtype)
    with array.device:
        return device_array(array.shape, dtype, stream=stream)


@functools.cache
def _copying_loop() -> Any:

    return Loop(lambda element: element, True, {})


def copy_elements(source: Any, target: Any, stream: StreamLike) -> None:
    """`target[...] = source`, for arrays of one shape on one side."""

    _copying_loop().run([Operand(source, 0, False), Operand(target, 0, False)], target.shape, stream)


def copy_as(array: Any, dtype: np.dtype[Any], stream: StreamLike) -> Any:
    if not isinstance(array, _core.Array):
        return array.astype(dtype)
    if array.dtype == dtype:
        return array.copy(stream=stream)
    result = empty_like(array, dtype, stream)
    copy_elements(array, result, stream)
    return result
