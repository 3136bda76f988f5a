"""`numba.extending` for the stand-in."""

from collections.abc import Callable
from typing import Any

from lanewise import _outlines, _overloads
from lanewise._declarations import is_stub
from lanewise.cuda import extending

__all__ = extending.__all__


def _forward(*arguments: Any, _run_overload: Any, **keywords: Any) -> Any:
    return _run_overload(arguments, keywords)


def _fill_if_empty(stub: Any) -> None:
    """`njit` functions are plain Python here, so they call the stub itself. It must not do nothing in silence."""
    if not is_stub(stub):
        return

    def run_overload(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        given = [*(("", value) for value in arguments), *keywords.items()]
        outlines = tuple((keyword, _outlines.outline_of(value)) for keyword, value in given)
        return _overloads.Resolver(_overloads.HOST_TARGETS).implementation(stub, outlines)(*arguments, **keywords)

    stub.__code__, stub.__defaults__, stub.__kwdefaults__ = _forward.__code__, None, {"_run_overload": run_overload}


def overload(func: Any, *arguments: Any, **options: Any) -> Callable[[Any], Any]:
    _fill_if_empty(func)
    return extending.overload(func, *arguments, **options)


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(extending, name)
