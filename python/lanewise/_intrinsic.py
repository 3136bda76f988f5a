"""The objects that stand for what only a kernel can evaluate."""

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

from lanewise._core import Error

Function = TypeVar("Function", bound=Callable[..., Any])


class Intrinsic:
    """A row of the compiler's table of intrinsics. A kernel recognises the object, whatever it is called there."""

    _launch = "kernel[blocks, threads](...)"

    def __init__(self, name: str, doc: str | None = None) -> None:
        self.name = name
        self.__name__ = name.rpartition(".")[2]
        self.__doc__ = doc

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        raise Error(f"{self.name} can only be used inside a kernel; launch one with {self._launch}")

    def __repr__(self) -> str:
        return f"<intrinsic {self.name}>"


class Coordinates(Intrinsic):
    """Three int32 values, one for each axis."""

    @property
    def x(self) -> int:
        """Along the first axis."""
        return cast(int, self())

    @property
    def y(self) -> int:
        """Along the second axis."""
        return cast(int, self())

    @property
    def z(self) -> int:
        """Along the third axis."""
        return cast(int, self())


def in_kernels(declaration: Function) -> Function:
    """Makes a row from a function with no body, whose signature and docstring editors show."""
    public_module = declaration.__module__.removeprefix("lanewise.").partition("._")[0]
    row = Intrinsic(f"{public_module}.{declaration.__qualname__}", declaration.__doc__)
    vars(row)["__wrapped__"] = declaration
    return cast(Function, row)


def missing_from(module: str) -> Callable[[str], NoReturn]:
    """A `__getattr__` for a library of which lanewise has only a part."""

    def refuse(name: str) -> NoReturn:
        raise AttributeError(f"{module}.{name} does not exist, or lanewise does not support it", name=name)

    return refuse
