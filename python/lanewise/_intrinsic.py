"""The objects that stand for what only a kernel can evaluate."""

from typing import Any

from lanewise._core import Error, intrinsic_names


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

    def _component(self) -> Any:
        return self()

    x = y = z = property(_component)


def intrinsics(prefix: str) -> dict[str, Intrinsic]:
    """The rows whose names start with `prefix`, by the rest of their names."""
    return {name: Intrinsic(prefix + name) for name in intrinsic_names(prefix)}
