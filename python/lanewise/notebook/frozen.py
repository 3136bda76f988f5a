"""Says when a kernel runs on with a global or a device function that a later cell has changed.

A kernel freezes those when it is typed, as in numba. In a script that is rarely noticed; in a notebook it is a trap.
"""

import dis
import hashlib
import re
import sys
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from lanewise.notebook.cells import running_shell

_MOST_HASHED_BYTES = 1 << 20


@dataclass
class _Frozen:
    states: dict[str, list[Any]] = field(default_factory=dict)  # of each global, whenever the kernel was typed
    reported: dict[str, Any] = field(default_factory=dict)


_kernels: weakref.WeakKeyDictionary[Any, _Frozen] = weakref.WeakKeyDictionary()


def _function_of(value: Any) -> FunctionType | None:
    function = getattr(value, "py_func", value)
    return function if isinstance(function, FunctionType) else None


def _enclosed(function: FunctionType) -> list[Any]:
    values = []
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:  # It is not assigned yet.
            continue
    return values


def _state_of(value: Any, depth: int = 0) -> Any:
    """Equal for values that give a kernel the same code, so that running a cell again changes nothing."""
    if depth > 8:
        return None
    if function := _function_of(value):
        parts = [*_enclosed(function), function.__defaults__, repr(getattr(value, "options", None))]
        return function.__code__.replace(co_firstlineno=1, co_linetable=b""), _state_of(parts, depth + 1)
    if isinstance(value, tuple | list):
        return [_state_of(item, depth + 1) for item in value]
    if type(value) is np.ndarray and value.nbytes <= _MOST_HASHED_BYTES:
        return value.shape, str(value.dtype), hashlib.blake2b(value.tobytes()).digest()
    if isinstance(value, int | float | complex | str | np.generic | np.dtype | None):
        return type(value), repr(value)
    return repr(value) if type(value).__module__ == "lanewise.layout" else id(value)


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def remember(kernel: Any) -> None:
    """The core calls this when it types a kernel."""
    shell = running_shell()
    if shell is None:
        return
    if _report_changes not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _report_changes)
    names, seen, waiting = shell.user_global_ns, set(), [kernel]
    frozen = _kernels.setdefault(kernel, _Frozen())
    while waiting:
        function = _function_of(waiting.pop())
        if function is None or function in seen:
            continue
        seen.add(function)
        waiting += _enclosed(function)
        if function.__globals__ is names:
            for name in set(_global_names(function.__code__)) & names.keys():
                frozen.states.setdefault(name, []).append(_state_of(names[name]))
                waiting.append(names[name])


def _report_changes(result: Any) -> None:
    """After the cell that makes a change, and after each later one that names the kernel."""
    names = running_shell().user_global_ns
    words = set(re.findall(r"\w+", result.info.raw_cell)) if result else set()
    for kernel, frozen in list(_kernels.items()):
        known_as = [name for name, value in names.items() if value is kernel and not re.fullmatch(r"_+\d*", name)]
        if not known_as:
            continue
        now = {name: _state_of(names[name]) for name in frozen.states if name in names}
        changed = {name: state for name, state in now.items() if any(state != old for old in frozen.states[name])}
        if changed and (changed != frozen.reported or words.intersection(known_as)):
            old = " and ".join(f"`{name}`" for name in sorted(changed))
            print(
                f"warning: kernel {known_as[0]} still runs the old {old}: it was compiled before that was redefined\n"
                f"help: run the cell that defines {known_as[0]} again",
                file=sys.stderr,
            )
        frozen.reported = changed
