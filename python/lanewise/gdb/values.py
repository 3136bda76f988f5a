"""Indexes arrays and tuples, and prints values as Python does."""

import contextlib
import dataclasses
import itertools
import math
import struct
from collections.abc import Callable, Iterator
from typing import Any

import gdb
import gdb.xmethod

from .settings import setting
from .warp import Warp, address_of

ARRAY, TUPLE, COMPUTED = "lanewise_array", "lanewise_tuple", "lanewise_computed"
Children = Iterator[tuple[str, gdb.Value | str]]


def name_of(shown: gdb.Type) -> str:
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


def checked(index: gdb.Value, extent: int, what: str) -> int:
    """The index from the start."""
    if index.type.strip_typedefs().code not in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_BOOL):
        raise BadIndex(f"An index must be an integer, not {index.type}.")
    if not -extent <= int(index) < extent:
        raise BadIndex(f"Index {int(index)} is out of bounds for {what} of length {extent}.")
    return int(index) % extent


@dataclasses.dataclass
class Array:
    data: gdb.Value
    shape: list[int]
    strides: list[int]
    type_name: str = ""
    is_nested: bool = False  # It is printed as a part of a larger one.

    def item(self, index: int) -> "gdb.Value | Array":
        data = gdb.Value(int(self.data) + index * self.strides[0]).cast(self.data.type)
        return Array(data, self.shape[1:], self.strides[1:]) if self.shape[1:] else data.dereference()

    def words(self) -> bytes:
        """As the program lays an array out."""
        words = [int(self.data), *self.shape, *self.strides, math.prod(self.shape), len(self.shape)]
        return struct.pack(f"{len(words)}q", *words)


@dataclasses.dataclass
class Tuple:
    items: list[gdb.Value]
    names: list[str]  # Empty unless it is a named one.
    type_name: str = ""


# What each value of the type COMPUTED stands for. gdb's history may refer to any of them.
_computed: list[Array | Tuple | None] = []


def result_type(name: str) -> gdb.Type:
    """That of a number, such as "float32"."""
    symbol = gdb.lookup_static_symbol("lanewise_types")
    assert symbol is not None
    return symbol.value()[name].type


def as_value(thing: gdb.Value | Array | Tuple | None) -> gdb.Value:
    """A kernel's debug information has only the types that it uses, so others are numbers that stand for an object."""
    if isinstance(thing, gdb.Value):
        return thing
    _computed.append(thing)
    return gdb.Value(struct.pack("q", len(_computed) - 1), result_type("computed"))


def take_apart(value: gdb.Value) -> gdb.Value | Array | Tuple | None:
    """The reverse of `as_value`, which also reads the kernel's own arrays and tuples."""
    name = name_of(value.type)
    if name == COMPUTED:
        return _computed[int(value["number"])]
    if name == TUPLE:
        names = [field.name or "" for field in value.type.strip_typedefs().fields()]
        return Tuple(_items(value), [] if names[:1] == ["_0"] else names, str(value.type))
    if name == ARRAY:
        shape, strides = ([int(each) for each in _items(value[part])] for part in ("shape", "strides"))
        return Array(value["data"], shape, strides, str(value.type))
    return None if name == "NoneType" else value


def type_name(value: gdb.Value) -> str:
    thing = take_apart(value)
    if isinstance(thing, Array) and not thing.type_name:
        return f"{thing.data.type.target()}[{', '.join(':' * len(thing.shape))}]"
    return "None" if thing is None else thing.type_name if isinstance(thing, Array | Tuple) else str(value.type)


def contents(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size))


class Rows:
    """gdb indexes only what has an address, so rows take turns in memory that the program sets aside."""

    _BYTES = 1024
    _turn = itertools.count()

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


def subscript(owner: gdb.Value, index: gdb.Value) -> gdb.Value:
    """For gdb's own syntax."""
    thing = take_apart(owner)
    if isinstance(thing, Array):
        item = thing.item(checked(index, thing.shape[0], "an axis"))
        if isinstance(item, gdb.Value):
            return item
        return Rows.place(item.words(), owner.type.strip_typedefs().template_argument(0))
    assert isinstance(thing, Tuple)
    return thing.items[checked(index, len(thing.items), "a tuple")]


class _Subscript(gdb.xmethod.XMethodWorker):
    def get_arg_types(self) -> gdb.Type:
        return gdb.Value(0).type

    def get_result_type(self, *arguments: gdb.Value) -> gdb.Type:
        # gdb asks this without reading memory, so only the types and constants are real.
        owner = arguments[0].type.target().strip_typedefs()
        item = owner.template_argument(0) if name_of(owner) == ARRAY else owner.fields()[int(arguments[1])].type
        return item or owner

    def __call__(self, *arguments: gdb.Value) -> gdb.Value:
        return subscript(arguments[0].dereference(), arguments[1])


class _SubscriptMatcher(gdb.xmethod.XMethodMatcher):
    def match(self, class_type: gdb.Type, method_name: str) -> Any:
        return _Subscript() if method_name == "operator[]" and name_of(class_type) in (ARRAY, TUPLE) else None


class _Text:
    def __init__(self, text: str) -> None:
        self._text = text

    def to_string(self) -> str:
        return self._text


class _Later:
    """gdb tells the options of a `print` only once it has chosen the printer."""

    def __init__(self, to_string: Callable[[], str]) -> None:
        self.to_string = to_string


class _ArrayPrinter:
    def __init__(self, array: Array) -> None:
        self._array = array

    def display_hint(self) -> str:
        return "array"

    def to_string(self) -> str | None:
        return None if self._array.is_nested else heading(self._array)

    def children(self) -> Children:
        array = self._array
        limit = gdb.parameter("print elements")
        for index in range(array.shape[0]):
            item = array.item(index)
            if isinstance(item, gdb.Value):
                yield f"[{index}]", item
            elif isinstance(limit, int) and index * math.prod(item.shape) >= limit:
                yield f"[{index}]", "..."
                return
            else:
                yield f"[{index}]", as_value(dataclasses.replace(item, is_nested=True))


def heading(array: Array) -> str:
    return f"{array.data.type.target()}[{', '.join(map(str, array.shape))}]"


def align(rows: list[list[str]]) -> list[list[str]]:
    """Pads the cells of each column to one width."""
    widths = [max(map(len, column)) for column in itertools.zip_longest(*rows, fillvalue="")]
    return [[cell.rjust(width) for cell, width in zip(row, widths)] for row in rows]


class Tables:
    """An array with two axes is a table where it is printed by itself, and one line among other values."""

    _USUAL_LIMIT, _USUAL_SIDE = 200, 32
    are_shown = False

    @classmethod
    @contextlib.contextmanager
    def shown(cls, value: gdb.Value) -> Iterator[None]:
        thing = take_apart(value)
        cls.are_shown = isinstance(thing, Array) and len(thing.shape) == 2 and 0 not in thing.shape
        try:
            yield
        finally:
            cls.are_shown = False

    @classmethod
    def draw(cls, array: Array) -> str:
        options = gdb.print_options()  # type: ignore[attr-defined]
        limit = options["max_elements"] or max(array.shape)
        side = cls._USUAL_SIDE if limit == cls._USUAL_LIMIT else limit
        height, width = (min(extent, side) for extent in array.shape)
        cells = []
        for row in map(array.item, range(height)):
            assert isinstance(row, Array)
            cells.append([show(as_value(row.item(x)), options.get("format")) for x in range(width)])
        lines = [f"{{{', '.join(row)}{'...' * (width < array.shape[1])}}}" for row in align(cells)]
        body = ",\n  ".join(lines + ["..."] * (height < array.shape[0]))
        return f"{heading(array)} = {{\n  {body}}}"


def show(value: gdb.Value, letter: str | None = None) -> str:
    """As `print` would, with a format such as "x"."""
    return value.format_string(format=letter) if letter else value.format_string()


def _format_tuple(whole: Tuple) -> str:
    labels = [f"{name}=" for name in whole.names] or [""] * len(whole.items)
    text = ", ".join(f"{label}{item}" for label, item in zip(labels, whole.items))
    return f"({text},)" if labels == [""] else f"({text})"


def _format_byte(value: gdb.Value) -> str:
    """gdb would take it for a character."""
    letter = gdb.print_options().get("format")  # type: ignore[attr-defined]
    return value.format_string(raw=True, format=letter) if letter else str(int(value))


def _find_printer(value: gdb.Value) -> Any:
    name = name_of(value.type)
    # To gdb `a[i, j]` means `a[j]`, so a row that came of its own syntax may stand in an element's place.
    if name == ARRAY and Rows.holds(value):
        return _Text("<error: index every axis, as in a[i][j], or use `print`>")
    if name in (ARRAY, TUPLE, COMPUTED):
        thing = take_apart(value)
        if isinstance(thing, Array):
            return _Later(lambda: Tables.draw(thing)) if Tables.are_shown else _ArrayPrinter(thing)
        return _Later(lambda: _format_tuple(thing) if isinstance(thing, Tuple) else "None")
    if name in ("complex64", "complex128"):
        imaginary = str(value["imag"])
        return _Text(f"({value['real']}{'' if imaginary.startswith('-') else '+'}{imaginary}j)")
    if name in ("int8", "uint8"):
        return _Later(lambda: _format_byte(value))
    return _Text("None") if name == "NoneType" else None


def install() -> None:
    gdb.xmethod.register_xmethod_matcher(None, _SubscriptMatcher("lanewise"))
    gdb.pretty_printers.append(_find_printer)
