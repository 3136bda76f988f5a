"""Gives `a[i, j]` Python's meaning. In gdb's own syntax that comma would drop `i`."""

import re

import gdb

from .values import Rows, quiet_indexing, reason_for
from .warp import kernel_frame

_TOKENS = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|,\s*|.""", re.DOTALL)


def rewrite(expression: str) -> str:
    """Turns `a[i, j]` into `a[i][j]`."""
    brackets: list[str] = []
    pieces = []
    for token in _TOKENS.findall(expression):
        if token in ("(", "[", "{"):
            brackets.append(token)
        elif token in (")", "]", "}") and brackets:
            brackets.pop()
        pieces.append("][" if token[0] == "," and brackets[-1:] == ["["] else token)
    return "".join(pieces)


def execute(command: str) -> None:
    """Runs a command on the user's behalf, so that its error is shown as gdb's own."""
    try:
        gdb.execute(command)
    except gdb.error as error:
        raise gdb.GdbError(reason_for(error)) from None


class _Print(gdb.Command):
    """Print value of expression EXP.
    Usage: print [[OPTION]... --] [/FMT] [EXP]

    This is gdb's own command, except that in a kernel a[i, j] means a[i][j].
    "help call" and "help x" describe the options and formats."""

    def __init__(self) -> None:
        super().__init__("print", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        # This command hides gdb's `print`, but `call` is the same in all but being silent about void.
        with Rows.shown(), quiet_indexing():
            execute(f"call {rewrite(argument) if kernel_frame() else argument}")


def install() -> None:
    _Print()
