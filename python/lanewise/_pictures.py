"""Coloured tables, drawn as plain text, in a terminal or as SVG."""

from __future__ import annotations

import colorsys
import html
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanewise._core import printable
from lanewise._outputs import PICTURE, Output

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions
    from rich.text import Text

Indices = NDArray[np.int64]

MOST_SHOWN = 128  # rows or columns of one table
_CHARACTER_PIXELS, _ROW_PIXELS, _MARGIN_PIXELS = 7.3, 20, 10
_INK = "#1b1f24"


def colour_of(thread: int) -> str:
    """Pale enough for dark text, and far from its neighbours' colours."""
    channels = colorsys.hls_to_rgb(thread * 0.381966 % 1, 0.82, 0.7)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


class Cell(NamedTuple):
    text: str
    colour: int | None = None  # usually a thread's number


_NOTHING = Cell(".")


@dataclass(frozen=True)
class Table:
    title: str
    row_names: Sequence[str]
    column_names: Sequence[str]
    cells: Sequence[Sequence[Cell]]

    def rows(self) -> list[list[Cell]]:
        """With the names, and every cell padded to its column's width."""
        body = [[Cell(name), *row] for name, row in zip(self.row_names, self.cells)]
        rows = [[Cell(name) for name in ("", *self.column_names)], *body]
        name_width = max(len(row[0].text) for row in rows)
        width = max(len(cell.text) for row in rows for cell in row[1:])
        return [
            [Cell(cell.text.rjust(width if k else name_width) + " ", cell.colour) for k, cell in enumerate(row)]
            for row in rows
        ]


def _table(title: str, rows: range, columns: range, cell: dict[tuple[int, int], Cell], marks: str = "  ") -> Table:
    if max(len(rows), len(columns)) > MOST_SHOWN:
        title += f" (at most {MOST_SHOWN} of its {len(rows)} rows and {len(columns)} columns)"
    rows, columns = rows[:MOST_SHOWN], columns[:MOST_SHOWN]
    return Table(
        title,
        [f"{marks[0]}{row}".strip() for row in rows],
        [f"{marks[1]}{column}".strip() for column in columns],
        [[cell.get((row, column), _NOTHING) for column in columns] for row in rows],
    )


def _numbers(numbers: Indices, colours: Indices) -> dict[tuple[int, int], Cell]:
    return {
        (row, column): Cell(str(number), int(colours[row, column]))
        for (row, column), number in np.ndenumerate(numbers[:MOST_SHOWN, :MOST_SHOWN])
        if number >= 0
    }


def number_table(title: str, numbers: Indices, colours: Indices) -> Table:
    """A matrix of numbers, in which a negative one stands for nothing."""
    return _table(title, range(numbers.shape[0]), range(numbers.shape[1]), _numbers(numbers, colours))


def thread_table(title: str, held: Indices) -> Table:
    """`held[thread, value]`, with a column for each thread."""
    threads, values = held.shape
    return _table(title, range(values), range(threads), _numbers(held.T, np.indices(held.T.shape)[1]), "VT")


def owner_table(title: str, held: Indices, columns: int) -> Table:
    """The part of a row-major matrix that `held[thread, value]` reaches, with each element's first owner."""
    owners: dict[tuple[int, int], Cell] = {}
    for (thread, value), index in np.ndenumerate(held):
        if index >= 0:
            place = divmod(int(index), columns)
            first = owners.get(place)
            owners[place] = (
                Cell(first.text.rstrip("+") + "+", first.colour) if first else Cell(f"T{thread} V{value}", thread)
            )
    row_span, column_span = (range(min(axis), max(axis) + 1) for axis in zip(*(owners or [(0, 0)])))
    return _table(title, row_span, column_span, owners)


@dataclass
class Picture:
    """Lines of text and tables. `print` shows it plainly, `show` in colour, and a notebook as SVG."""

    parts: list[str | Table] = field(default_factory=list)

    def _lines(self, width: int | None = None) -> Iterator[list[Cell]]:
        """A table wider than `width` goes on below."""
        for part in self.parts:
            if isinstance(part, str):
                yield [Cell(printable(part))]
                continue
            yield from ([], [Cell(printable(part.title))])
            rows = part.rows()
            count = len(part.column_names)
            fit = count if width is None else max((width - len(rows[0][0].text)) // len(rows[0][1].text), 1)
            step = count if fit >= count else 1 << (fit.bit_length() - 1)
            for first in range(1, count + 1, step):
                yield from ([row[0], *row[first : first + step]] for row in rows)
            yield []

    def _spaced_lines(self, width: int | None = None) -> list[list[Cell]]:
        lines = [
            line for filled, run in itertools.groupby(self._lines(width), bool) for line in (run if filled else [[]])
        ]
        return lines[not lines[0] : None if lines[-1] else -1]

    def __str__(self) -> str:
        return "\n".join("".join(cell.text for cell in line).rstrip() for line in self._spaced_lines())

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        from rich.text import Text

        for line in self._spaced_lines(options.max_width if console.is_terminal else None):
            styled = ((text, "" if colour is None else f"{_INK} on {colour_of(colour)}") for text, colour in line)
            yield Text.assemble(*styled, no_wrap=True, overflow="ignore")

    def show(self) -> None:
        from rich.console import Console

        Console().print(self, crop=False)

    def svg(self) -> str:
        lines = self._spaced_lines()
        shapes, right = [], 0.0
        for number, line in enumerate(lines):
            x, y = float(_MARGIN_PIXELS), _MARGIN_PIXELS + number * _ROW_PIXELS
            for text, colour in line:
                width = (len(text) + 0.5) * _CHARACTER_PIXELS
                if colour is not None:
                    box = f'x="{x:.0f}" y="{y}" width="{width - 1:.0f}" height="{_ROW_PIXELS - 1}"'
                    shapes.append(f'<rect {box} fill="{colour_of(colour)}"/>')
                place = f'x="{x + width / 2:.0f}"' if len(line) > 1 else f'x="{x:.0f}" text-anchor="start"'
                shapes.append(f'<text {place} y="{y + 14}">{html.escape(text.strip())}</text>')
                x += width
            right = max(right, x)
        size = right + _MARGIN_PIXELS, len(lines) * _ROW_PIXELS + 2 * _MARGIN_PIXELS
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]:.0f}" height="{size[1]}"'
            f' viewBox="0 0 {size[0]:.0f} {size[1]}" font-family="monospace" font-size="12" text-anchor="middle"'
            f' fill="{_INK}">\n<rect width="100%" height="100%" fill="white"/>\n{"".join(shapes)}\n</svg>\n'
        )

    _repr_svg_ = svg

    def save(self, path: str | PathLike[str]) -> None:
        """Write it as SVG."""
        Output(path, PICTURE).write(self.svg())


class Pictured:
    """A result that shows itself as its picture."""

    def picture(self) -> Picture:
        raise NotImplementedError

    def __str__(self) -> str:
        return str(self.picture())

    def show(self) -> None:
        """Print it in colour."""
        self.picture().show()

    def _repr_svg_(self) -> str:
        return self.picture().svg()
