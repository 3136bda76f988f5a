"""One call on its way to NumPy or SciPy and back."""

from __future__ import annotations

import contextlib
import contextvars
import enum
import functools
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from lanewise import _core
from lanewise._stand_ins.cupy.residents import OutOfMemoryError, Resident, ResidentArray
from lanewise._stand_ins.cupy.streams import current
from lanewise._stand_ins.twin import HostArray

Function = Callable[..., Any]
Operands = list[ResidentArray]


class Host(enum.Enum):
    """Which arguments of a function CuPy takes from the host."""

    NONE = enum.auto()
    NOT_EVEN_LISTS = enum.auto()
    ALL_BUT_FIRST = enum.auto()
    ALL = enum.auto()


class Classes:
    """`array` and `objects` fill this in, since their methods are forwarded in turn."""

    array: type[ResidentArray]
    for_object: Callable[[type], type[Resident] | None]


_PLAIN = frozenset({int, float, bool, complex, str, type(None), type, type(...)})
_NONE, _NOT_EVEN_LISTS, _ALL = Host.NONE, Host.NOT_EVEN_LISTS, Host.ALL
_make_way = _core.twin_make_way
# A GPU says nothing of overflow or division by zero. Entering a copy of this is much quicker than `np.errstate`.
_quiet = contextvars.Context()
if np.lib.NumpyVersion(np.__version__) >= "2.0.0":  # Before, the setting is the thread's.
    _quiet.run(np.seterr, all="ignore")
_quiet.run(_core.twin_align_numpy)


def allocate(function: Callable[..., HostArray], *arguments: Any) -> HostArray:
    """Calls a function of NumPy's whose new array is to be the device's, and so is aligned as on a GPU."""
    return _quiet.copy().run(function, *arguments)


def forward(
    name: str, function: Function, host: Host, arguments: tuple[Any, ...], keywords: Any = None, in_place: bool = False
) -> Any:
    operands: Operands = []
    plain = []
    for each in arguments:
        if isinstance(each, ResidentArray):
            operands.append(each)
            plain.append(each._host)
        elif type(each) in _PLAIN:
            plain.append(each)
        else:
            takes_host = host is _ALL or (host is Host.ALL_BUT_FIRST and bool(plain))
            plain.append(unwrap(each, operands, takes_host))
            is_array = host is _NOT_EVEN_LISTS or (len(plain) == 1 and not takes_host)
            if is_array and type(each) in (list, tuple, range) and not _holds_residents(each):
                refuse(each)
    given = {}
    if keywords:
        takes_host = host is not _NONE and host is not _NOT_EVEN_LISTS
        given = {
            key: unwrap(value, operands, takes_host and key not in ("out", "output")) for key, value in keywords.items()
        }
    is_observed = _make_way(current.stream)
    try:
        result = wrap(_quiet.copy().run(function, *plain, **given), operands)
    except MemoryError as error:
        raise OutOfMemoryError(*error.args if isinstance(error, OutOfMemoryError) else [str(error)]) from None
    if is_observed:
        _tell_tool(name, operands, keywords or {}, result, in_place)
    return result


def forwarded(name: str, function: Function, host: Host) -> Function:
    def call(*arguments: Any, **keywords: Any) -> Any:
        return forward(name, function, host, arguments, keywords)

    return named(call, name, function)


def sized(name: str, function: Function) -> Function:
    def call(*arguments: Any, **keywords: Any) -> Any:
        return forward(name, functools.partial(function, *arguments, **keywords), _ALL, ())

    return named(call, name, function)


def delegated(name: str, function: Function) -> Function:
    def call(*arguments: Any, **keywords: Any) -> Any:
        if arguments and type(arguments[0]) is np.ndarray:
            return function(*arguments, **keywords)
        if arguments and type(arguments[0]) is list:
            raise AttributeError(
                f"'list' object has no attribute {function.__name__!r}; cupy.asarray makes it an array"
            )
        return forward(name, function, Host.ALL_BUT_FIRST, arguments, keywords)

    return named(call, name, function)


def queried(name: str, function: Function, reads: bool = False) -> Function:
    """For a function whose result is on the host. Unless it `reads` elements, it does not wait."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        def plain(value: Any) -> Any:
            return (download(value) if reads else value._host) if isinstance(value, ResidentArray) else value

        return function(*map(plain, arguments), **{key: plain(value) for key, value in keywords.items()})

    return named(call, name, function)


def named(call: Function, name: str, original: Function) -> Function:
    """So that it pickles by name, and has a signature."""
    call.__module__, _, call.__name__ = name.rpartition(".")
    call.__qualname__, call.__doc__ = call.__name__, original.__doc__
    vars(call)["__wrapped__"] = original
    return call


class MixingError(TypeError): ...


def _holds_residents(value: Any) -> bool:
    return isinstance(value, Resident | _core.Array) or (
        isinstance(value, list | tuple) and any(map(_holds_residents, value))
    )


def refuse(value: object) -> None:
    raise MixingError(f"Unsupported type {type(value)}: this is on the host, and cupy.asarray copies it to the device")


def unwrap(value: Any, operands: Operands, takes_host: bool) -> Any:
    kind = type(value)
    if kind in _PLAIN:
        return value
    if isinstance(value, Resident):
        if isinstance(value, ResidentArray):
            operands.append(value)
        return value._host
    if kind is tuple or kind is list:
        return kind([each if type(each) in _PLAIN else unwrap(each, operands, takes_host) for each in value])
    if kind is slice:
        return slice(*(unwrap(each, operands, True) for each in (value.start, value.stop, value.step)))
    if isinstance(value, np.ndarray):
        if not takes_host:
            refuse(value)
        return allocate(np.array, value)
    if kind is _core.Array:
        return unwrap(Classes.array._borrowing(value), operands, takes_host)  # type: ignore[attr-defined]
    if isinstance(value, FunctionType | MethodType | functools.partial):
        return lambda *arguments: unwrap(value(*[wrap(each, operands, scalars=False) for each in arguments]), [], True)
    return value


def wrap(result: Any, operands: Operands, scalars: bool = True) -> Any:
    kind = type(result)
    if kind is np.ndarray:
        owner = result.base
        for each in operands:
            host = each._host
            if result is host:
                return each
            if owner is not None and (owner is host or owner is host.base or np.may_share_memory(result, host)):
                return each._view(_writable(result))
        return Classes.array._owning(result)
    if kind in _PLAIN:
        return result
    if isinstance(result, np.generic | np.ndarray):
        return Classes.array._owning(allocate(np.asarray, result)) if scalars or result.ndim else result
    if isinstance(result, tuple | list):
        parts = [wrap(each, operands) for each in result]
        return kind._make(parts) if hasattr(kind, "_make") else parts if kind is list else tuple(parts)
    if kind is dict:
        return {key: wrap(each, operands) for key, each in result.items()}
    if callable(result) and isinstance(result, FunctionType | MethodType | type(len)):
        return forwarded(f"cupy.{result.__name__}", result, Host.ALL_BUT_FIRST)
    if proxy := Classes.for_object(kind):
        resident = object.__new__(proxy)
        resident._host = result
        return resident
    return result


def _writable(view: HostArray) -> HostArray:
    """CuPy has no read-only arrays."""
    if not view.flags.writeable:
        with contextlib.suppress(ValueError):  # as_strided hides the owner
            view.flags.writeable = True
    return view


def _arrays_in(value: Any) -> Operands:
    if isinstance(value, tuple | list):
        return [array for each in value for array in _arrays_in(each)]
    return [value] if isinstance(value, ResidentArray) else []


def _tell_tool(name: str, operands: Operands, keywords: dict[str, Any], result: Any, in_place: bool) -> None:
    """NumPy's habits show what a call wrote: its `out`, its first array if it returns nothing, and what is new."""
    written = _arrays_in([keywords.get("out"), keywords.get("output")])
    if in_place or (result is None and not written):
        written += operands[:1]
    written += [each for each in operands[1:] if each is result]
    written += [each for each in _arrays_in(result) if each.base is None and all(each is not old for old in operands)]
    if written:
        tell_tool(name, [] if name.endswith("_like") else operands, written)


def tell_tool(name: str, reads: Operands, writes: Operands) -> None:
    _core.twin_note(current.stream, name, [each._array() for each in reads], [each._array() for each in writes])


def upload(target: ResidentArray, source: HostArray, stream: _core.Queue) -> None:
    if _make_way(stream):
        # As in CuPy, the program may change its array as soon as this returns.
        _core.twin_copy(stream, target._array(), np.array(source, target._host.dtype))
    else:
        _quiet.copy().run(np.copyto, target._host, source, "unsafe")


def download(source: ResidentArray, out: Any = None, order: Any = "K", stream: Any = None, waits: bool = True) -> Any:
    stream = stream or current.stream
    target = np.empty_like(source._host, order=order) if out is None else out
    if _make_way(stream):
        _core.twin_copy(stream, target, source._array())
    else:
        np.copyto(target, source._host)
    if waits:
        stream.wait()
    return target
