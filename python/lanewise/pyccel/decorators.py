"""`pyccel.decorators`. Those that only advise Pyccel's own compiler leave a function as it is."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, overload

from lanewise import _core, _kernel
from lanewise._declarations import function_inside, is_stub
from lanewise.pyccel._annotations import error_at, parameter_types_of, signatures_of

# fmt: off
__all__ = [
    "allow_negative_index", "bypass", "device", "elemental", "inline", "kernel", "low_level", "private", "pure",
    "stack_array", "sympy", "template", "types",
]
# fmt: on

_Function = TypeVar("_Function")


class Kernel(_kernel.Kernel):
    """Its annotations are its signatures. It is typed at its first launch, since it may call what follows it."""

    def __init__(self, function: _kernel.Function, signatures: Any = None, **options: Any) -> None:
        super().__init__(function, **options)
        self._declare()
        result = self.py_func.__annotations__.get("return")
        if not self.options.get("device") and result not in (None, "None"):
            raise error_at(
                self.py_func,
                f"a kernel cannot return a value, but {self.__name__} is declared to return {result!r}",
                "store the result in an array argument, or make this a device function and call it from a kernel",
            )

    def _declare(self) -> None:
        vars(self).pop("declared_signatures", None)
        # A `template` above this decorator may yet explain a name. If none does, the first use raises the error.
        with contextlib.suppress(_core.CompileError):
            self.declared_signatures = signatures_of(self.py_func)
            if not self.declared_signatures:
                self.options["locals"] = parameter_types_of(self.py_func) | self.options.get("locals", {})

    @functools.cached_property
    def declared_signatures(self) -> list[Any]:  # type: ignore[override]
        return signatures_of(self.py_func)


@overload
def kernel(f: _kernel.Function, **options: Any) -> Kernel: ...
@overload
def kernel(f: None = None, **options: Any) -> Callable[[_kernel.Function], Kernel]: ...
def kernel(f: _kernel.Function | None = None, **options: Any) -> Any:
    """Make a kernel, launched as `kernel[blocks, threads](...)`. It may have `cuda.jit`'s options."""
    return _kernel.decorate(Kernel, f, options)


@overload
def device(f: _kernel.Function, **options: Any) -> Kernel: ...
@overload
def device(f: None = None, **options: Any) -> Callable[[_kernel.Function], Kernel]: ...
def device(f: _kernel.Function | None = None, **options: Any) -> Any:
    """Make a function for kernels to call."""
    return kernel(f, device=True, **options)


def _noting(key: str, note: Callable[[Any], Any]) -> Callable[[_Function], _Function]:
    """A decorator that updates a note on the function, and works above or below `kernel`."""

    def decorate(target: _Function) -> _Function:
        notes = vars(getattr(target, "py_func", target))
        notes[key] = note(notes.get(key, {}))
        if isinstance(target, Kernel):
            target._declare()
        return target

    return decorate


def template(name: str, types: Sequence[Any] = ()) -> Callable[[_Function], _Function]:
    """In the function's annotations, `name` stands for each of `types` in turn."""
    return _noting("_pyccel_templates", lambda templates: templates | {name: types})


def types(*args: Any, results: Any = None) -> Callable[[_Function], _Function]:
    """The older way to write annotations."""
    return _noting("_pyccel_types", lambda _: args if results is None else (*args, results))


def pure(f: _Function) -> _Function:
    return f


bypass = elemental = inline = private = sympy = pure


def stack_array(*names: str) -> Callable[[_Function], _Function]:
    return pure


allow_negative_index = stack_array


def low_level(name: str) -> Callable[[_Function], _Function]:
    """It gives a function its name in another language. If the code is there too, nothing here can run it."""

    def check(f: _Function) -> _Function:
        if is_stub(function_inside(f)):
            raise _core.Error(f"low_level({name!r}) declares code in another language, which lanewise cannot call")
        return f

    return check
