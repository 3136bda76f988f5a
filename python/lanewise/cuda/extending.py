"""numba's high-level extensions: functions, methods and attributes whose code depends on their arguments' types."""

import functools
import sys
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, TypeVar

from lanewise import _core, _outlines, _overloads
from lanewise._declarations import function_inside, is_stub

__all__ = [
    "intrinsic",
    "is_jitted",
    "lower_builtin",
    "overload",
    "overload_attribute",
    "overload_method",
    "register_jitable",
    "type_callable",
]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_LOW_LEVEL = frozenset(
    {"NativeValue", "as_numba_type", "box", "core_models", "infer", "infer_getattr", "lower_cast", "lower_getattr"}
    | {"lower_getattr_generic", "lower_setattr", "lower_setattr_generic", "make_attribute_wrapper", "models"}
    | {"overload_classmethod", "reflect", "register_model", "typeof_impl", "unbox"}
)


def _described(
    choose: Callable[..., Any],
    jit_options: Mapping[str, Any] | None = None,
    strict: bool = True,
    inline: Any = "never",
    prefer_literal: bool = False,
    target: str = "cuda",
) -> _overloads.Overload:
    options = {"inline": "always" if inline == "always" else None, **(jit_options or {})}
    return _overloads.Overload(choose, target, options, strict, prefer_literal)


def _forward(*arguments: Any, _run_overload: Any, **keywords: Any) -> Any:
    return _run_overload(arguments, keywords)


def _fill(stub: Any) -> None:
    """Without numba, `njit` functions are plain Python and call the stub itself. It must not do nothing in silence."""

    def run_overload(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        given = [*(("", value) for value in arguments), *keywords.items()]
        outlines = tuple((keyword, _outlines.outline_of(value)) for keyword, value in given)
        return _overloads.Resolver(_overloads.HOST_TARGETS).implementation(stub, outlines)(*arguments, **keywords)

    stub.__code__, stub.__defaults__, stub.__kwdefaults__ = _forward.__code__, None, {"_run_overload": run_overload}


def overload(func: Any, *arguments: Any, **options: Any) -> Callable[[_Function], _Function]:
    """Say what `func` does in kernels.

    The decorated function is given the types of a call's arguments. It returns the function to run, or None to pass.
    The options are numba's: `jit_options`, `strict`, `inline`, `prefer_literal` and `target`.
    """

    def register(choose: _Function) -> _Function:
        described = _described(choose, *arguments, **options)
        serves_host = described.target in _overloads.HOST_TARGETS
        numbas = sys.modules.get("numba.core.extending")
        if serves_host and numbas and numbas.__name__ == "numba.core.extending":
            numbas.overload(func, *arguments, **options)(choose)  # kernels read its registry too
            return choose
        if serves_host and is_stub(func):
            _fill(func)
        _overloads.add(func, described)
        return choose

    return register


def _member(is_method: bool, typ: Any, attr: str, options: dict[str, Any]) -> Callable[[_Function], _Function]:
    def register(choose: _Function) -> _Function:
        _overloads.add_member(attr, _overloads.Member(typ, _described(choose, **options), is_method))
        return choose

    return register


def overload_method(typ: Any, attr: str, **options: Any) -> Callable[[_Function], _Function]:
    """As `overload`, for a new method of a type or of a class of types. Its owner is the first argument."""
    return _member(True, typ, attr, options)


def overload_attribute(typ: Any, attr: str, **options: Any) -> Callable[[_Function], _Function]:
    """As `overload_method`, for an attribute that can be read."""
    return _member(False, typ, attr, options)


def register_jitable(function: Any = None, **options: Any) -> Any:
    """Kernels can call any Python function, so this only attaches `jit`'s options to it."""
    if function is None:
        return functools.partial(register_jitable, **options)
    if options:
        overload(function, options, strict=False)(lambda *_arguments, **_keywords: function)
    return function


def is_jitted(function: Any) -> bool:
    return function_inside(function) is not function or (
        isinstance(function, FunctionType) and "py_func" in vars(function)
    )


# A module may define these for the host's sake, so they are an error only once a kernel needs them.


class _Intrinsic:
    def __init__(self, definition: Callable[..., Any]) -> None:
        functools.update_wrapper(self, definition)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        raise _overloads.low_level_error(f"{vars(self)['__name__']}()", "intrinsic")


def intrinsic(definition: Any = None, **options: Any) -> Any:
    return _Intrinsic if definition is None else _Intrinsic(definition)


def _low_level(decorator: str, func: Any, *parameters: Any) -> Callable[[_Function], _Function]:
    def register(definition: _Function) -> _Function:
        _overloads.add(func, _overloads.Overload(definition, low_level=decorator))
        return definition

    return register


type_callable = functools.partial(_low_level, "type_callable")
lower_builtin = functools.partial(_low_level, "lower_builtin")


def __getattr__(name: str) -> Any:
    if name not in _LOW_LEVEL:
        raise AttributeError(f"numba's extending has no {name!r}, or lanewise does not support it", name=name)
    raise _core.Error(
        f"{name} is one of numba's low-level extensions, which are not supported\n"
        "help: use overload and its kin, and a named tuple or a record for a type of your own"
    )
