"""The objects that stand for what only a kernel can evaluate."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from lanewise._core import Error, intrinsic_names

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
    """Makes the row `cuda.NAME` from a function with no body, whose signature and docstring editors show."""
    row = Intrinsic(f"cuda.{declaration.__qualname__}", declaration.__doc__)
    vars(row)["__wrapped__"] = declaration
    return cast(Function, row)


def intrinsics(prefix: str, doc: str = "") -> dict[str, Intrinsic]:
    """The rows whose names start with `prefix`, by the rest of their names. `doc` has a `{}` for that rest."""
    return {name: Intrinsic(prefix + name, doc.format(name) or None) for name in intrinsic_names(prefix)}
