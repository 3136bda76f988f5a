"""`a[key]` where CuPy differs from NumPy: an element is a view, and arrays of indices wrap round."""

from typing import Any

import numpy as np

from lanewise import _core
from lanewise._stand_ins.cupy.forwarding import Host, forward, tell_tool, unwrap
from lanewise._stand_ins.cupy.residents import ResidentArray
from lanewise._stand_ins.cupy.streams import current
from lanewise._stand_ins.twin import HostArray

_BASIC = frozenset({int, slice, type(None), type(...), *(np.dtype(letter).type for letter in "bBhHiIlLqQ")})


def _view(array: ResidentArray, key: Any) -> ResidentArray | None:
    """None if the key selects with arrays, and so makes a copy."""
    parts = key if type(key) is tuple else (key,)
    if not _BASIC.issuperset(map(type, parts)):
        return None
    try:
        view = array._host[key]
    except TypeError:  # A slice's bounds may be on the device.
        current.stream.wait()
        view = array._host[unwrap(key, [], True)]
    if type(view) is not np.ndarray:
        view = array._host[(*parts, ...)]
    return array._view(view)


def _wrapped(shape: tuple[int, ...], key: Any) -> Any:
    parts = [np.asarray(each) if type(each) is list else each for each in (key if type(key) is tuple else (key,))]
    is_mask = [isinstance(each, np.ndarray) and each.dtype == bool for each in parts]
    widths = [each.ndim if mask else int(each is not None and each is not ...) for each, mask in zip(parts, is_mask)]
    axis = 0
    for k, each in enumerate(parts):
        if isinstance(each, np.ndarray) and each.dtype.kind in "iu" and axis < len(shape) and shape[axis]:
            parts[k] = each.astype(np.int64) % shape[axis]
        axis += len(shape) - sum(widths) if each is ... else widths[k]
    return tuple(parts)


def _gather(host: HostArray, key: Any) -> Any:
    try:
        return host[key]
    except IndexError:
        return host[_wrapped(host.shape, key)]


def _scatter(host: HostArray, key: Any, value: Any) -> None:
    try:
        host[key] = value
    except IndexError:
        host[_wrapped(host.shape, key)] = value


def get_item(array: ResidentArray, key: Any) -> Any:
    view = _view(array, key)
    return forward("cupy.ndarray.take", _gather, Host.ALL, (array, key)) if view is None else view


def set_item(array: ResidentArray, key: Any, value: Any) -> None:
    view = _view(array, key)
    if view is None:
        forward("an assignment to a cupy.ndarray", _scatter, Host.ALL, (array, key, value))
        return
    sources = [value] if isinstance(value, ResidentArray) else []
    if not sources and not isinstance(value, int | float | complex) and np.ndim(value) != 0:
        raise ValueError(
            f"non-scalar {type(value).__name__} cannot be used for fill; cupy.asarray copies it to the device"
        )
    is_observed = _core.twin_make_way(current.stream)
    view._host[...] = value._host if sources else value
    if is_observed:
        tell_tool("an assignment to a cupy.ndarray", sources, [view])
