"""The commands `print` and `whatis`, with Python's expressions in a kernel."""

import contextlib
import re

import gdb

from . import assignments, evaluation
from .syntax import NotPython
from .values import Tables, reason_for, type_name
from .warp import selected_kernel_frame


def execute(command: str) -> None:
    """Runs a command on the user's behalf, so that its error is shown as gdb's own."""
    try:
        gdb.execute(command)
    except gdb.error as error:
        raise gdb.GdbError(reason_for(error)) from None


def split_format(argument: str) -> tuple[str | None, str]:
    """Takes "/x a[i]" apart."""
    parts = re.fullmatch(r"(?:/(\w+)\s*)?(.*)", argument.strip(), re.DOTALL)
    assert parts is not None
    return parts[1], parts[2]


class _Printed(gdb.Function):
    """The value that `print` is about to show."""

    value = gdb.Value(0)

    def __init__(self) -> None:
        super().__init__("_printed")

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        return _Printed.value


class _Print(gdb.Command):
    """Print value of expression EXP.
    Usage: print [[OPTION]... --] [/FMT] [EXP]

    This is gdb's own command, except that in a kernel EXP is Python.
    "help call" and "help x" describe the options and formats."""

    def __init__(self) -> None:
        super().__init__("print", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        # This command hides gdb's `print`, but `call` is the same in all but being silent about void.
        options = found[0] if (found := re.match(r"(-[a-z].*?\s)?--(\s|$)", argument)) else ""
        letters, text = split_format(argument[len(options) :])
        if not text or selected_kernel_frame() is None:
            execute(f"call {argument}")
            return
        _Printed.value = assignments.assign_or_evaluate(text)
        with Tables.shown(_Printed.value):
            execute(f"call {options}{f'/{letters}' if letters else ''} $_printed()")


class _WhatIs(gdb.Command):
    """Print data type of expression EXP.
    Usage: whatis EXP

    In a kernel EXP is Python, and the type is the one that the kernel would give it. Elsewhere this is ptype."""

    def __init__(self) -> None:
        super().__init__("whatis", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        # This command hides gdb's. Its `ptype` differs in taking types apart, and evaluates nothing.
        if selected_kernel_frame() and argument:
            with contextlib.suppress(NotPython):
                evaluation.as_python(argument)
                gdb.write(f"type = {type_name(evaluation.evaluate(argument))}\n")
                return
        execute(f"ptype {argument}")


class _Python(gdb.Function):
    """The value of a Python expression in the lane in focus, for commands that take gdb's own syntax.
    Usage: $_python("EXPRESSION")"""

    def __init__(self) -> None:
        super().__init__("_python")

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        return evaluation.evaluate(arguments[0].string())


def install() -> None:
    for part in (_Printed, _Print, _WhatIs, _Python):
        part()
