"""A breakpoint's condition holds for each lane. The program tests it, and jumps over the breakpoint where it is false.

To gdb the condition is a call of `$_any_lane`, which only has to look up the program's verdict.
"""

import re

import gdb

from . import evaluation, syntax
from .settings import setting
from .syntax import NotPython
from .warp import Warp, is_kernel_frame, lanes_in, read_json

_WRAPPED = re.compile(r'\$_any_lane\("(.*)"\)')

# For each condition, the lanes in which it held when it was last tested.
_matches: dict[str, list[int]] = {}


def quote(text: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def wrap(condition: str) -> str:
    return condition if _WRAPPED.fullmatch(condition) else f"$_any_lane({quote(condition)})"


def unwrap(condition: str | None) -> str:
    found = _WRAPPED.fullmatch(condition or "")
    return re.sub(r'\\(["\\])', r"\1", found[1]) if found else condition or ""


def for_program(condition: str, is_cpp: bool) -> str:
    """Python that gives a bool, or nothing if the condition is gdb's to test."""
    try:
        return f"True if ({syntax.parse(condition).source()}) else False" if condition and not is_cpp else ""
    except (NotPython, gdb.error, gdb.GdbError):
        return ""


def lanes_that_hit(point: gdb.Breakpoint, warp: Warp) -> list[int]:
    return _matches.get(unwrap(point.condition)) or warp.lanes("active")


def _verdict_of_program(condition: str, warp: Warp) -> tuple[list[int], str] | None:
    verdicts = read_json(warp["verdicts"])
    if verdicts is None or not int(warp["is_poised"]) or not for_program(condition, syntax.is_in_cpp()):
        return None
    numbers = [point.number for point in gdb.breakpoints() if unwrap(point.condition) == condition]
    found = next((each for each in verdicts if each["breakpoint"] in numbers), None)
    return (lanes_in(found["lanes"]), found["error"]) if found else ([], "")


def _verdict_of_gdb(condition: str, lanes: list[int]) -> tuple[list[int], str]:
    if for_program(condition, syntax.is_in_cpp()):
        return lanes, "A condition can be tested only at the start of a line."
    # While it tests a condition, gdb keeps the language of the last stop, and cannot come back from a call.
    with setting("language", "c++"), setting("may-call-functions", "off"):
        outcomes = evaluation.in_lanes(condition, lanes)
    if held := [lane for lane, value in zip(lanes, outcomes) if isinstance(value, gdb.Value) and value]:
        return held, ""
    failed = {lane: error for lane, error in zip(lanes, outcomes) if isinstance(error, gdb.GdbError)}
    return list(failed), f"In lane {min(failed)}: {failed[min(failed)]}" if failed else ""


class _AnyLane(gdb.Function):
    """Whether a condition holds in one of the warp's active lanes.
    Usage: $_any_lane("CONDITION")

    The condition of a breakpoint in a kernel is wrapped in this."""

    def __init__(self) -> None:
        super().__init__("_any_lane")

    def invoke(self, *arguments: gdb.Value) -> bool:
        condition = arguments[0].string()
        if not is_kernel_frame(gdb.selected_frame()):
            return bool(evaluation.by_gdb(condition))
        warp = Warp()
        _matches.pop(condition, None)
        lanes, error = _verdict_of_program(condition, warp) or _verdict_of_gdb(condition, warp.lanes("active"))
        _matches[condition] = lanes
        if error:  # As in gdb, a condition that cannot be tested stops the program.
            raise gdb.GdbError(error)
        return bool(lanes)


def install() -> None:
    _AnyLane()
