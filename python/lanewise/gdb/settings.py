"""Changes to how gdb behaves, for a while."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import gdb

_Result = TypeVar("_Result")
_actions: list[Callable[[], None]] = []


@contextlib.contextmanager
def setting(name: str, value: str) -> Iterator[None]:
    """For one of gdb's settings whose value is a word."""
    before = gdb.parameter(name)
    gdb.execute(f"set {name} {value}", to_string=True)
    try:
        yield
    finally:
        gdb.execute(f"set {name} {('on' if before else 'off') if isinstance(before, bool) else before}", to_string=True)


def python_command(module: str, call: str) -> str:
    return f"python __import__('sys').modules['{module}'].{call}"


def quietly(action: Callable[[], _Result]) -> _Result:
    return with_output(action)[0]


def with_output(action: Callable[[], _Result]) -> tuple[_Result, str]:
    """Takes what gdb prints meanwhile, which it can do only for a command."""
    outcome: list[Any] = []

    def act() -> None:
        try:
            outcome.append(action())
        except (gdb.error, gdb.GdbError) as error:
            outcome.append(gdb.GdbError(str(error)))

    _actions.append(act)
    output = gdb.execute(python_command(__name__, "_actions.pop()()"), to_string=True)
    if isinstance(outcome[0], gdb.GdbError):
        raise outcome[0]
    return outcome[0], output
