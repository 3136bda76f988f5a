"""Going backwards. The program undoes the launch's writes, and plays it again up to an earlier event."""

import itertools

import gdb

from . import breakpoints, displays, stops, watchpoints
from .lanes import number_from
from .stops import Cause, Goal, Journey, Outlook
from .values import show
from .warp import (
    Warp,
    address_of,
    frames,
    is_kernel_frame,
    is_on_stack,
    kernel_frame,
    on_kernel_load,
    selected_kernel_frame,
)

_MIB = 1 << 20
_ANY_DEPTH = 1 << 30
_NO_MORE = "\nNo more reverse-execution history."


class _Limit(gdb.Parameter):
    """A launch that needs more than this cannot go back. It needs about 1.13 bytes for each byte that it writes,
    counted in pages of 4 KiB. With 0, nothing is kept."""

    set_doc = "Set the memory, in MiB, that a launch may take to be able to go back."
    show_doc = "Show the memory, in MiB, that a launch may take to be able to go back."

    def __init__(self) -> None:
        super().__init__("history-limit", gdb.COMMAND_RUNNING, gdb.PARAM_ZUINTEGER)
        self.value = 1024

    def tell_program(self) -> None:
        if warp := Warp.loaded():
            warp.post(limit=int(self.value) * _MIB)  # type: ignore[call-overload]

    def get_set_string(self) -> str:
        self.tell_program()
        return ""

    def get_show_string(self, svalue: str) -> str:
        used = f" This one has taken {int(Warp()['history_bytes']) / _MIB:.1f} MiB." if kernel_frame() else ""
        return f"A launch may take {svalue} MiB to be able to go back.{used}"


def _go_back(goal: Goal, **details: int) -> Journey | None:
    """None if something else, such as Ctrl-C, has stopped the program."""
    warp = Warp.stopped()
    _refuse_without_history(warp)
    # In the middle of a line, the event at its start is in the past too.
    before = int(warp["clock"]) + (0 if int(warp["is_poised"]) else 1)
    breakpoints.tell_program()
    with watchpoints.suspended():
        journey = stops.send(goal, Outlook.now(), before=before, warp=warp.number, **details)
    if journey.cause != Cause.ARRIVED:
        return None
    _refuse_without_history(Warp())
    return journey


def _refuse_without_history(warp: Warp) -> None:
    if int(reason := warp["why_no_history"]):
        raise gdb.GdbError(f"This launch cannot go back: {reason.string()}.")


def _depth() -> int:
    selected = selected_kernel_frame() or kernel_frame()
    return sum(map(is_kernel_frame, itertools.dropwhile(lambda frame: frame != selected, frames())))


def step_back(command: str) -> bool:
    """Says whether there was a line to go back to."""
    Warp.stopped()
    start, function = Outlook.now(), gdb.selected_frame().name()
    depth = {"reverse-step": _ANY_DEPTH, "reverse-next": _depth(), "reverse-finish": _depth() - 1}[command]
    if depth == 0:
        raise gdb.GdbError('"reverse-finish" not meaningful in the kernel\'s own frame.')
    journey = _go_back(Goal.EARLIER_LINE, depth=depth)
    if journey is None:
        return False
    if is_first := "missing" in journey.report:
        gdb.write(f"{_NO_MORE} The warp has run no earlier line.\n")
    stops.announce_step(start, journey.lanes, function)
    displays.show_all()
    return not is_first


class _Step(gdb.Command):
    """Take the warp back to an earlier line of the present launch.
    Usage: reverse-next [N], reverse-step [N], reverse-finish

    reverse-next passes over calls, and reverse-step enters them. reverse-finish goes to the line of this call."""

    def __init__(self, name: str) -> None:
        super().__init__(name, gdb.COMMAND_RUNNING)
        self._name = name

    def invoke(self, argument: str, from_tty: bool) -> None:
        for _ in range(number_from(argument, "a count") if argument else 1):
            if not step_back(self._name):
                break


class _Continue(gdb.Command):
    """Go back to the last breakpoint, watchpoint or fault of the present launch, or else to its start.
    Usage: reverse-continue"""

    def __init__(self) -> None:
        super().__init__("reverse-continue", gdb.COMMAND_RUNNING, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if journey := _go_back(Goal.EARLIER_STOP):
            if "start" in journey.report or "missing" in journey.report:
                gdb.write(f"{_NO_MORE}\n")
            stops.announce_arrival(journey)
            displays.show_all()


class _OtherAccess(gdb.Command):
    """At a race that the checker has found, go back to the other access, with the focus on its thread.
    Usage: other-access"""

    def __init__(self) -> None:
        super().__init__("other-access", gdb.COMMAND_RUNNING, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if not int(Warp.stopped()["has_other_access"]):
            raise gdb.GdbError("The program has not stopped at a race. `lanewise debug --check` finds them.")
        if journey := _go_back(Goal.OTHER_ACCESS):
            stops.announce("The other access", journey.lanes)
            displays.show_all()


class _LastWrite(gdb.Command):
    """Go back to just before the last write of an element in the present launch, with the focus on the writer.
    Usage: last-write ELEMENT

    A store counts even if it left the value as it was. At a race, last-write with no element is other-access."""

    def __init__(self) -> None:
        super().__init__("last-write", gdb.COMMAND_RUNNING, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        is_race = int(Warp.stopped()["has_other_access"])
        if not argument and is_race:
            gdb.execute("other-access")
            return
        if not argument:
            raise gdb.GdbError("Expected an element, as in: last-write out[5]")
        place = watchpoints.element(argument)
        if is_on_stack(address_of(place)):
            raise gdb.GdbError(f"`{argument}` is a variable. Use `watch {argument}` and `reverse-continue`.")
        journey = _go_back(Goal.EARLIER_WRITE, address=address_of(place), size=place.type.sizeof)
        if journey is None:
            return
        if "missing" in journey.report:
            gdb.write(f"No thread of this launch has written {argument} yet.\n")
            if int(Warp()["has_other_access"]):
                gdb.write("`other-access` goes to the other side of this race.\n")
            stops.announce_step(journey.start, journey.lanes, gdb.selected_frame().name())
            return
        old, new = (show(gdb.Value(bytes.fromhex(journey.report[key]), place.type)) for key in ("old", "new"))
        gdb.write(f"Old value = {old}\nNew value = {new}")
        stops.announce(f"{argument} is written here", journey.lanes)
        displays.show_all()


def install() -> None:
    limit = _Limit()
    limit.tell_program()
    on_kernel_load(limit.tell_program)
    for name in ("reverse-next", "reverse-step", "reverse-finish"):
        _Step(name)
    for command in (_Continue, _OtherAccess, _LastWrite):
        command()
