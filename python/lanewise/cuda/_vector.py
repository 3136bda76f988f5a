"""What makes a vector in a kernel, and what type checkers know of the result."""

from typing import Generic, Protocol, TypeVar, cast

from lanewise._intrinsic import Intrinsic

Item = TypeVar("Item", covariant=True)
Value = TypeVar("Value")


class Of1(Protocol[Item]):
    @property
    def x(self) -> Item:
        """The first number."""


class Of2(Of1[Item], Protocol[Item]):
    @property
    def y(self) -> Item:
        """The second number."""


class Of3(Of2[Item], Protocol[Item]):
    @property
    def z(self) -> Item:
        """The third number."""


class Of4(Of3[Item], Protocol[Item]):
    @property
    def w(self) -> Item:
        """The fourth number."""


def describe(name: str) -> str:
    element, count = name[:-2], int(name[-1])
    return f"Makes a vector of {count} {element}, which has {', '.join(f'.{field}' for field in 'xyzw'[:count])}."


class Vector(Intrinsic, Generic[Value]):
    """Makes a vector of one to four numbers, which are read as `.x`, `.y`, `.z` and `.w`."""

    def __init__(self, name: str, *aliases: str) -> None:
        super().__init__(f"cuda.{name}", describe(name))
        self.aliases = aliases

    def __call__(self, *items: float | Of1[float]) -> Value:
        """The items are numbers or shorter vectors."""
        return cast(Value, super().__call__())
