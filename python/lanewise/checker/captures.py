"""Notes on kernels that are launched after a value that they captured has changed."""

import contextlib
import weakref
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import numpy as np

from lanewise import _core
from lanewise._captures import function_of, global_names, state_of

# For each name of data that a kernel captures: the function that reads it, and its state when the kernel was typed.
_states: weakref.WeakKeyDictionary[Any, list[tuple[weakref.ref[FunctionType], str, Any]]] = weakref.WeakKeyDictionary()
_newest: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()


def _value_of(function: FunctionType, name: str) -> Any:
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
    with contextlib.suppress(ValueError):  # A cell may be empty.
        return cells[name].cell_contents if name in cells else function.__globals__.get(name)


def remember(kernel: Any) -> None:
    """The core calls this when it types a kernel."""
    states, waiting = [], [kernel]
    seen: set[FunctionType] = set()
    while waiting:
        function = function_of(waiting.pop())
        if function is None or function in seen:
            continue
        if not seen:
            _newest[function.__name__] = kernel
        seen.add(function)
        for name in dict.fromkeys([*function.__code__.co_freevars, *global_names(function.__code__)]):
            value = _value_of(function, name)
            if isinstance(value, int | float | complex | np.generic | tuple | list) or type(value) is np.ndarray:
                states.append((weakref.ref(function), name, state_of(value)))
            elif hasattr(value, "py_func"):
                waiting.append(value)
    _states.setdefault(kernel, states)


def _note(kernel: str, function: FunctionType, name: str) -> dict[str, Any]:
    file, line = function.__code__.co_filename, function.__code__.co_firstlineno
    message = f"'{name}' has changed since kernel {kernel} was compiled, and the kernel still uses the old value"
    advice = "pass it as an argument, or define the kernel again"
    place = f"{_core.printable(file)}:{line} in {function.__name__}"
    location = (file, line, 0, 0, function.__name__)
    return {
        "kind": "stale-capture",
        "is_note": True,
        "message": message,
        "help": advice,
        "text": f"note[stale-capture]: {message}\n  --> {place}\nhelp: {advice}",
        "count": 1,
        "array": name,
        "index": None,
        "first": {"location": location, "callers": (), "block": None, "thread": None, "label": "captured here"},
        "second": None,
    }


def notes_on(name: str) -> Iterator[dict[str, Any]]:
    """For the kernel of this name that was typed last, in the form of the core's results."""
    kernel = _newest.get(name)
    for reference, variable, state in _states.get(kernel, ()) if kernel is not None else ():
        if (function := reference()) and state_of(_value_of(function, variable)) != state:
            yield _note(name, function, variable)
