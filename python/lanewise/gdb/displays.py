"""`display`, with Python's expressions in a kernel. It takes the place of gdb's, which cannot be given other syntax."""

import dataclasses
import itertools
import re
from collections.abc import Callable

import gdb

from . import evaluation, expressions
from .values import Tables, show


@dataclasses.dataclass
class _Display:
    letters: str | None
    text: str
    is_enabled: bool = True

    @property
    def examines(self) -> bool:
        return bool(self.letters and re.search(r"[is\d]", self.letters))

    def __str__(self) -> str:
        return f"/{self.letters} {self.text}" if self.letters else self.text

    def describe(self) -> str:
        if self.examines:
            return f"x{self}\n{gdb.execute(f'x{self}', to_string=True).rstrip()}"
        value = evaluation.evaluate(self.text)
        with Tables.shown(value):
            return f"{self} = {show(value, self.letters)}"


_displays: dict[int, _Display] = {}
_numbers = itertools.count(1)


def _is_unknown(error: Exception) -> bool:
    return str(error).startswith(("No symbol", "A syntax error"))


def _show(number: int, display: _Display, is_new: bool) -> None:
    try:
        gdb.write(f"{number}: {display.describe()}\n")
    except (gdb.error, gdb.GdbError) as error:
        if not _is_unknown(error):
            gdb.write(f"{number}: {display} = <error: {error}>\n")
        elif is_new:
            raise gdb.GdbError(str(error)) from None


def show_all() -> None:
    """Those that mean something in the selected frame."""
    for number, display in reversed(_displays.items()):
        if display.is_enabled:
            _show(number, display, False)


class _Add(gdb.Command):
    """Print value of expression EXP each time the program stops.
    Usage: display[/FMT] EXP

    In a kernel EXP is Python. With no argument, show all the displays now."""

    def __init__(self) -> None:
        super().__init__("display", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        if not argument:
            show_all()
            return
        display, number = _Display(*expressions.split_format(argument)), next(_numbers)
        if gdb.selected_thread():
            _show(number, display, True)
        _displays[number] = display


class _Change(gdb.Command):
    """Delete, enable or disable some displays.
    Usage: undisplay|delete display|enable display|disable display [NUMBER]...

    With no number, all of them."""

    def __init__(self, name: str, change: Callable[[int], object]) -> None:
        super().__init__(name, gdb.COMMAND_DATA, gdb.COMPLETE_NONE)
        self._change = change

    def invoke(self, argument: str, from_tty: bool) -> None:
        ranges = [re.fullmatch(r"(\d+)(?:-(\d+))?", word) for word in argument.split()]
        for found in ranges:
            if found is None:
                raise gdb.GdbError("Arguments must be display numbers.")
            if not found[2] and int(found[1]) not in _displays:
                raise gdb.GdbError(f"No display number {found[1]}.")
        for number in list(_displays):
            if not ranges or any(int(each[1]) <= number <= int(each[2] or each[1]) for each in ranges if each):
                self._change(number)


class _List(gdb.Command):
    """List the expressions that are displayed when the program stops.
    Usage: info display"""

    def __init__(self) -> None:
        super().__init__("info display", gdb.COMMAND_STATUS, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        heading = "Auto-display expressions now in effect:\nNum Enb Expression"
        gdb.write(f"{heading if _displays else 'There are no auto-display expressions now.'}\n")
        for number, display in _displays.items():
            gdb.write(f"{number}:   {'y' if display.is_enabled else 'n'}  {display}\n")


def install() -> None:
    _Add()
    _List()
    for name in ("undisplay", "delete display"):
        _Change(name, _displays.pop)
    _Change("enable display", lambda number: setattr(_displays[number], "is_enabled", True))
    _Change("disable display", lambda number: setattr(_displays[number], "is_enabled", False))
