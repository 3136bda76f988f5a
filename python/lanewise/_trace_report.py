"""The summary of a trace, as tables."""

import sys
from collections.abc import Mapping
from typing import TextIO

from rich.console import Console
from rich.table import Column, Table

from lanewise._core import Tally, Totals, printable

MOST_LINES = 5


def duration(nanoseconds: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6)):
        if nanoseconds >= size:
            return f"{nanoseconds / size:.2f} {unit}"
    return f"{nanoseconds / 1e3:.2f} us"


def volume(count: int) -> str:
    for unit, size in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if count >= size:
            return f"{count / size:.1f} {unit}"
    return f"{count} B"


def _largest_first(tallies: Mapping[str, Tally]) -> list[tuple[str, Tally]]:
    return sorted(((printable(name), tally) for name, tally in tallies.items()), key=lambda row: -row[1].amount)


def _table(label: str, *numbers: str) -> Table:
    columns = [Column(label, overflow="fold"), *(Column(name, justify="right", no_wrap=True) for name in numbers)]
    return Table(*columns, box=None, pad_edge=False)


def _kernels(totals: Totals) -> Table:
    table = _table("Kernel", "Calls", "Total", "Mean")
    for name, tally in _largest_first(totals.kernels):
        table.add_row(name, str(tally.count), duration(tally.amount), duration(tally.amount / tally.count))
    return table


def _overheads(totals: Totals) -> Table:
    sections = [
        (f"Compile time (cache hits: {totals.cache_hits})", totals.compiling, duration),
        ("Bytes copied", totals.copies, volume),
        ("Time spent waiting", totals.waits, duration),
        ("Hidden host-device copies", totals.hidden, volume),
        ("Memory never freed", totals.unfreed, volume),
    ]
    if totals.avoided:
        sections.insert(4, ("Host arrays that a GPU would copy", totals.avoided, volume))
    table = _table("", "Count", "Total")
    for title, tallies, show in sections:
        rows = _largest_first(tallies)
        table.add_row(title, str(sum(t.count for _, t in rows)), show(sum(t.amount for _, t in rows)))
        for name, tally in rows[:MOST_LINES]:
            table.add_row(f"  {name or 'elsewhere'}", str(tally.count), show(tally.amount), style="dim")
        if len(rows) > MOST_LINES:
            table.add_row(f"  and {len(rows) - MOST_LINES} more", style="dim")
    return table


def print_totals(totals: Totals, file: TextIO | None = None) -> None:
    width = None if (file or sys.stdout).isatty() else 200
    console = Console(file=file, markup=False, highlight=False, emoji=False, force_jupyter=False, width=width)
    console.print()
    console.print(_kernels(totals) if totals.kernels else "No kernel ran.")
    console.print()
    console.print(_overheads(totals))
