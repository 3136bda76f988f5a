"""Indexes arrays and tuples, and prints values as Python does."""

import contextlib
import itertools
import math
import struct
from collections.abc import Iterator
from typing import Any

import gdb
import gdb.xmethod

from .settings import setting
from .warp import Warp, address_of

ARRAY, TUPLE = "lanewise_array", "lanewise_tuple"
Children = Iterator[tuple[str, gdb.Value | str]]


def _name_of(shown: gdb.Type) -> str:
    return (shown.strip_typedefs().name or "").partition("<")[0]


def _items(value: gdb.Value) -> list[gdb.Value]:
    return [value[field] for field in value.type.strip_typedefs().fields()]


class BadIndex(gdb.GdbError):
    latest: "BadIndex | None" = None

    def __init__(self, message: str) -> None:
        super().__init__(message)
        BadIndex.latest = self


def quiet_indexing() -> contextlib.AbstractContextManager[None]:
    """gdb reports a bad index as a bug in Python code. Inside this it does not, and `reason_for` has the message."""
    return setting("python print-stack", "none")


def reason_for(error: Exception) -> str:
    return str(BadIndex.latest if BadIndex.latest and "executing Python code" in str(error) else error)


def _checked(index: gdb.Value, extent: int, what: str) -> int:
    """The index from the start."""
    if index.type.strip_typedefs().code not in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_BOOL):
        raise BadIndex(f"An index must be an integer, not {index.type}.")
    if not -extent <= int(index) < extent:
        raise BadIndex(f"Index {int(index)} is out of bounds for {what} of length {extent}.")
    return int(index) % extent


class Array:
    def __init__(self, value: gdb.Value) -> None:
        value.fetch_lazy()
        axes = range(int(value["ndim"]))
        self.data = value["data"]
        self.shape = [int(value["shape"][f"_{axis}"]) for axis in axes]
        self.strides = [int(value["strides"][f"_{axis}"]) for axis in axes]
        self.item_type = value.type.strip_typedefs().template_argument(0)

    def element(self, index: int) -> gdb.Value:
        return gdb.Value(int(self.data) + index * self.strides[0]).cast(self.data.type).dereference()

    def row(self, index: int) -> bytes:
        shape = self.shape[1:]
        words = [int(self.data) + index * self.strides[0], *shape, *self.strides[1:], math.prod(shape), len(shape)]
        return struct.pack(f"{len(words)}q", *words)


class Rows:
    """gdb indexes only what has an address, so rows take turns in memory that the program sets aside."""

    _BYTES = 1024
    _turn = itertools.count()
    are_shown = False

    @classmethod
    def place(cls, row: bytes, row_type: gdb.Type) -> gdb.Value:
        room = Warp()["rows"]
        address = address_of(room) + next(cls._turn) * cls._BYTES % room.type.sizeof
        gdb.selected_inferior().write_memory(address, row)
        return gdb.Value(address).cast(row_type.pointer()).dereference()

    @staticmethod
    def holds(value: gdb.Value) -> bool:
        room = Warp()["rows"]
        return 0 <= address_of(value) - address_of(room) < room.type.sizeof

    @classmethod
    @contextlib.contextmanager
    def shown(cls) -> Iterator[None]:
        """To gdb `a[i, j]` means `a[j]`, so a row is printed only for an expression that is known to have no comma."""
        before, cls.are_shown = cls.are_shown, True
        try:
            yield
        finally:
            cls.are_shown = before


def subscript(owner: gdb.Value, index: gdb.Value) -> gdb.Value:
    if _name_of(owner.type) == ARRAY:
        array = Array(owner)
        position = _checked(index, array.shape[0], "an axis")
        return array.element(position) if len(array.shape) == 1 else Rows.place(array.row(position), array.item_type)
    if _name_of(owner.type) == TUPLE:
        items = _items(owner)
        return items[_checked(index, len(items), "a tuple")]
    return owner[int(index)]


class _Subscript(gdb.xmethod.XMethodWorker):
    def get_arg_types(self) -> gdb.Type:
        return gdb.Value(0).type

    def get_result_type(self, *arguments: gdb.Value) -> gdb.Type:
        # gdb asks this without reading memory, so only the types and constants are real.
        owner = arguments[0].type.target().strip_typedefs()
        item = owner.template_argument(0) if _name_of(owner) == ARRAY else owner.fields()[int(arguments[1])].type
        return item or owner

    def __call__(self, *arguments: gdb.Value) -> gdb.Value:
        return subscript(arguments[0].dereference(), arguments[1])


class _SubscriptMatcher(gdb.xmethod.XMethodMatcher):
    def match(self, class_type: gdb.Type, method_name: str) -> Any:
        return _Subscript() if method_name == "operator[]" and _name_of(class_type) in (ARRAY, TUPLE) else None


class _Text:
    def __init__(self, text: str) -> None:
        self._text = text

    def to_string(self) -> str:
        return self._text


class _ArrayPrinter:
    def __init__(self, value: gdb.Value) -> None:
        self._array = Array(value)
        self._is_nested = value.address is None

    def display_hint(self) -> str:
        return "array"

    def to_string(self) -> str | None:
        array = self._array
        return None if self._is_nested else f"{array.data.type.target()}[{', '.join(map(str, array.shape))}]"

    def children(self) -> Children:
        array = self._array
        limit = gdb.parameter("print elements")
        for index in range(array.shape[0]):
            if len(array.shape) == 1:
                yield f"[{index}]", array.element(index)
            elif isinstance(limit, int) and index * math.prod(array.shape[1:]) >= limit:
                yield f"[{index}]", "..."
                return
            else:
                yield f"[{index}]", gdb.Value(array.row(index), array.item_type)


def _format_tuple(value: gdb.Value) -> str:
    fields = value.type.strip_typedefs().fields()
    names = ["" if field.name == f"_{k}" else f"{field.name}=" for k, field in enumerate(fields)]
    text = ", ".join(f"{name}{item}" for name, item in zip(names, _items(value)))
    return f"({text},)" if names == [""] else f"({text})"


def _find_printer(value: gdb.Value) -> Any:
    name = _name_of(value.type)
    if name == ARRAY:
        if Rows.holds(value) and not Rows.are_shown:
            return _Text("<error: index every axis, as in a[i][j], or use `print`>")
        return _ArrayPrinter(value)
    if name == TUPLE:
        return _Text(_format_tuple(value))
    if name in ("complex64", "complex128"):
        imaginary = str(value["imag"])
        return _Text(f"({value['real']}{'' if imaginary.startswith('-') else '+'}{imaginary}j)")
    if name in ("int8", "uint8") and "format" not in gdb.print_options():  # type: ignore[attr-defined]
        return _Text(str(int(value)))
    return _Text("None") if name == "NoneType" else None


def install() -> None:
    gdb.xmethod.register_xmethod_matcher(None, _SubscriptMatcher("lanewise"))
    gdb.pretty_printers.append(_find_printer)
