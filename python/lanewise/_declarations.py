"""What a decorator, ours or numba's, has declared about a function that kernels call."""

from collections.abc import Mapping
from types import FunctionType
from typing import Any, NamedTuple

from lanewise import _core, types

_FAST_MATH_FLAGS = frozenset({"afn", "arcp", "contract", "ninf", "nnan", "nsz", "reassoc"})


class Declaration(NamedTuple):
    signatures: list[Any]
    locals: Mapping[str, Any]
    fastmath: bool
    always_inline: bool
    checks_division: bool
    checks_bounds: bool


def _is_numbas(value: Any, name: str) -> bool:
    return any(base.__name__ == name and base.__module__.startswith("numba.") for base in type(value).__mro__)


def is_type(value: Any) -> bool:
    """Whether it is one of our type objects, or one of numba's."""
    return isinstance(value, types.Type) or _is_numbas(value, "Type")


def function_inside(value: Any) -> Any:
    """The Python function that a decorator made `value` from; `value` itself if there is none."""
    # `functools.wraps` gives a function the `py_func` of the one that it wraps.
    if isinstance(value, FunctionType):
        return value
    return getattr(value._dispatcher if _is_numbas(value, "DUFunc") else value, "py_func", value)


def is_stub(function: Any) -> bool:
    """Whether it is a Python function whose body does nothing."""
    import dis

    idle = ("LOAD_CONST", "NOP", "RETURN_CONST", "RETURN_VALUE")
    return isinstance(function, FunctionType) and all(
        each.opname == "RESUME" or (each.opname in idle and each.argval is None)
        for each in dis.get_instructions(function)
    )


def _is_fast(fastmath: Any) -> bool:
    """Some of LLVM's flags are no licence for the others, and none is an order."""
    if isinstance(fastmath, Mapping):
        fastmath = {flag for flag, is_set in fastmath.items() if is_set}
    if not isinstance(fastmath, set | frozenset):
        return bool(fastmath)
    if unknown := fastmath - _FAST_MATH_FLAGS - {"fast"}:
        raise _core.Error(f"fastmath has no flag {min(map(repr, unknown))}")
    return "fast" in fastmath or fastmath == _FAST_MATH_FLAGS


def _signatures_of_numbas(dispatcher: Any, is_closed: bool) -> list[Any]:
    """One that may still compile more has declared nothing: it lists what it has been called with."""
    compiled = [result.signature for result in dispatcher.overloads.values()] if is_closed else []
    return [each for each in compiled if not any(_is_numbas(parameter, "Omitted") for parameter in each.args)]


def declaration_of(function: Any) -> Declaration:
    if _is_numbas(function, "DUFunc"):
        signatures = _signatures_of_numbas(function._dispatcher, function._frozen)
        options = {**function._dispatcher.targetoptions, "locals": function._dispatcher.locals}
    elif _is_numbas(function, "Dispatcher"):
        signatures = _signatures_of_numbas(function, not function._can_compile)
        options = {**function.targetoptions, "locals": function.locals}
    elif isinstance(getattr(function, "options", None), dict):
        signatures, options = function.declared_signatures, function.options
    else:
        signatures, options = [], {}
    return Declaration(
        signatures,
        options.get("locals") or {},
        fastmath=_is_fast(options.get("fastmath")),
        always_inline=bool(options.get("forceinline")) or options.get("inline") in (True, "always"),
        checks_division=bool(options.get("debug")) or options.get("error_model") == "python",
        checks_bounds=bool(options.get("boundscheck")),
    )
