"""The globals and enclosed values that a kernel freezes when it is typed."""

import dis
import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

import numpy as np

_MOST_HASHED_BYTES = 1 << 20


def function_of(value: Any) -> FunctionType | None:
    function = getattr(value, "py_func", value)
    return function if isinstance(function, FunctionType) else None


def enclosed(function: FunctionType) -> list[Any]:
    values = []
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:  # It is not assigned yet.
            continue
    return values


def state_of(value: Any, depth: int = 0) -> Any:
    """Equal for values that give a kernel the same code, so that running a cell again changes nothing."""
    if depth > 8:
        return None
    if function := function_of(value):
        parts = [*enclosed(function), function.__defaults__, repr(getattr(value, "options", None))]
        return function.__code__.replace(co_firstlineno=1, co_linetable=b""), state_of(parts, depth + 1)
    if isinstance(value, tuple | list):
        return [state_of(item, depth + 1) for item in value]
    if type(value) is np.ndarray and value.nbytes <= _MOST_HASHED_BYTES:
        return value.shape, str(value.dtype), hashlib.blake2b(value.tobytes()).digest()
    if isinstance(value, int | float | complex | str | np.generic | np.dtype | None):
        return type(value), repr(value)
    return repr(value) if type(value).__module__ == "lanewise.layout" else id(value)


def global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from global_names(constant)
