"""The commands that look at a warp's lanes."""

import re

import gdb

from . import evaluation, expressions
from .values import show
from .warp import Warp, name_lanes


def _checked(lane: int, warp: Warp) -> int:
    if lane not in warp.lanes("threads"):
        raise gdb.GdbError(f"There is no lane {lane}: this warp has {name_lanes(warp.lanes('threads'))}.")
    return lane


def number_from(argument: str, what: str) -> int:
    try:
        return int(evaluation.evaluate(argument))
    except (gdb.error, gdb.GdbError) as error:
        raise gdb.GdbError(f"Expected {what}: {error}") from None


class _Lane(gdb.Command):
    """Move the focus to a lane of the warp, or show where it is.
    Usage: lane [N]

    Variables and threadIdx are those of the lane in focus, which $_simd_lane holds."""

    def __init__(self) -> None:
        super().__init__("lane", gdb.COMMAND_RUNNING, prefix=True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        warp = Warp.stopped()
        if argument:
            warp.focus = _checked(number_from(argument, "a lane's number"), warp)
        gdb.write(f"{warp.describe_focus()}\n")


class _Apply(gdb.Command):
    """Run a command with the focus on each of several lanes.
    Usage: lane apply LANES COMMAND

    LANES is "all" for the active ones, or numbers and ranges such as "0 3-5"."""

    def __init__(self) -> None:
        super().__init__("lane apply", gdb.COMMAND_RUNNING, gdb.COMPLETE_COMMAND)

    def invoke(self, argument: str, from_tty: bool) -> None:
        warp = Warp.stopped()
        parts = re.fullmatch(r"(all\s+|(?:\d+(?:-\d+)?[\s,]+)+)([^\d\s].*)", argument)
        if parts is None:
            raise gdb.GdbError("Expected lanes and a command, as in: lane apply 3-5 print i")
        chosen = warp.lanes("active") if parts[1].startswith("all") else []
        for first, last in re.findall(r"(\d+)(?:-(\d+))?", parts[1]):
            if int(last or first) < int(first):
                raise gdb.GdbError(f"The range {first}-{last} is inverted.")
            chosen += range(_checked(int(first), warp), _checked(int(last or first), warp) + 1)
        with warp.visit(chosen) as lanes:
            for _ in lanes:
                gdb.write(f"{warp.describe_focus()}\n")
                expressions.execute(parts[2])


class _Info(gdb.Command):
    """List the lanes of the warp.
    Usage: info lanes

    An active lane is at the current line. An inactive one waits elsewhere, as at the end of a branch."""

    def __init__(self) -> None:
        super().__init__("info lanes", gdb.COMMAND_STATUS, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        warp = Warp.stopped()
        gdb.write(f"Lanes of {warp.name}:\n  Lane  State     Thread\n")
        for lane in warp.lanes("threads"):
            mark = "*" if lane == warp.focus else " "
            gdb.write(f"{mark} {lane:<4}  {warp.state_of(lane):<8}  {warp.thread_of(lane)}\n")


class _PrintLanes(gdb.Command):
    """Print an expression in each active lane.
    Usage: print-lanes [/FMT] EXP"""

    def __init__(self) -> None:
        super().__init__("print-lanes", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        warp = Warp.stopped()
        letter, text = expressions.split_format(argument)
        if not text:
            raise gdb.GdbError("Expected an expression, as in: print-lanes a[i]")
        lanes = warp.lanes("active") or warp.lanes("threads")
        for lane, value in zip(lanes, evaluation.unless_all_failed(evaluation.in_lanes(text, lanes))):
            gdb.write(f"lane {lane}: {show(value, letter) if isinstance(value, gdb.Value) else f'<error: {value}>'}\n")


def install() -> None:
    for command in (_Lane, _Apply, _Info, _PrintLanes):
        command()
