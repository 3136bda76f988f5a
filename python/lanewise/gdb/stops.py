"""What happens when the program stops in a kernel: where the focus goes, and what is said.

Any call of `gdb.execute` during a stop sets off the commands of the breakpoint that was hit, so where there are some,
none is made here.
"""

import dataclasses
import enum
import json
import re
from typing import Any

import gdb

from . import breakpoints, displays, evaluation, visits, watchpoints
from .conditions import lanes_that_hit
from .frames import describe_line, describe_location
from .settings import python_command
from .warp import Status, Warp, is_kernel_frame, kernel_frame, name_lanes
from .watchpoints import OnElement, Watchpoint, is_watchpoint

Cause = enum.IntEnum("Cause", "FAULT FINISHED ARRIVED", start=0)
Goal = enum.IntEnum("Goal", "NEXT_LINE NEXT_TURN EARLIER_LINE EARLIER_STOP EARLIER_WRITE OTHER_ACCESS", start=0)

_STEPPING_COMMANDS = ("next", "step", "nexti", "stepi", "finish", "until", "advance")
# The host's functions that a kernel calls, in case they have debug information: ours, and the C library's.
_NOT_STEPPED_INTO = ("^lanewise::", "^_[^:]*$")


@dataclasses.dataclass(frozen=True)
class Outlook:
    """What the user is told of when it changes."""

    warp: str
    focus: int
    active: list[int]

    @classmethod
    def now(cls) -> "Outlook":
        warp = Warp()
        return cls(warp.name, warp.focus, warp.lanes("active"))


@dataclasses.dataclass
class Journey:
    """What is known about the way from one stop to the next."""

    start: Outlook | None = None  # If it is a step in a kernel.
    is_errand: bool = False  # Whoever sent the program on it speaks of its arrival.
    hits: list[gdb.Breakpoint] = dataclasses.field(default_factory=list)
    hit_at: int = 0
    # If the program stopped itself: why, and what it said. On arriving it says more, in `report`.
    cause: Cause | None = None
    message: str = ""
    lanes: list[int] = dataclasses.field(default_factory=list)
    signal: str = ""
    # gdb's own report of the stop gives way to ours: by a setting, or by making a breakpoint with commands silent.
    is_suppressed: bool = False
    silenced: list[gdb.Breakpoint] = dataclasses.field(default_factory=list)

    @property
    def report(self) -> dict[str, Any]:
        return json.loads(self.message) if self.cause == Cause.ARRIVED else {}


_journey = Journey()
latest = Journey()
_hit_counts: dict[int, int] = {}


class _Catcher(gdb.Breakpoint):
    """Hears from the host function that asks for a stop, and stops once that has returned to the kernel."""

    def __init__(self) -> None:
        super().__init__(function="lanewise_stop", qualified=True, internal=True)

    def stop(self) -> bool:
        if (frame := kernel_frame()) and _journey.cause is None:
            warp = Warp()
            gdb.Breakpoint(f"*{frame.pc()}", internal=True, temporary=True).silent = True
            _journey.cause = Cause(int(warp["cause"]))
            _journey.message, _journey.lanes = warp["message"].string("utf-8", "replace"), warp.lanes("stopped")
        return False


def _is_core(objfile: gdb.Objfile) -> bool:
    return bool(re.search(r"(^|/)liblanewise[-.][^/]*$", objfile.filename or ""))


def _catch_stops(event: gdb.NewObjFileEvent) -> None:
    if _is_core(event.new_objfile):
        gdb.events.new_objfile.disconnect(_catch_stops)
        _Catcher()


def _is_silent(point: gdb.Breakpoint) -> bool:
    return point.silent or (point.commands or "").startswith("silent\n")


def _is_ours_to_report(point: gdb.Breakpoint) -> bool:
    return isinstance(point, Watchpoint) or not is_watchpoint(point)


def _note_hit(point: gdb.Breakpoint) -> None:
    before, _hit_counts[point.number] = _hit_counts.get(point.number, 0), point.hit_count
    if point.visible and point.hit_count > before:
        place = gdb.newest_frame().pc()
        # A hit that is ignored counts too, so only those at the last place can be the reason for the stop.
        _journey.hits = [*(_journey.hits if place == _journey.hit_at else []), point]
        _journey.hit_at = place
        if isinstance(point, OnElement):
            point.look()
        if point.commands and not _is_silent(point) and _is_ours_to_report(point) and kernel_frame():
            _journey.silenced.append(point)
            point.silent = True


def send(goal: Goal, start: Outlook | None = None, followed: int = 0, **details: int) -> Journey:
    """Runs the program on an errand, which `Errand` in the core describes. Something else may stop it first."""
    visits.go_home()
    breakpoints.tell_program()
    warp = Warp()
    warp.post(errand={"goal": int(goal), **details})
    warp["followed"] = followed
    _journey.start, _journey.is_errand = start, True
    journey = _journey
    try:
        gdb.execute("continue")
    except gdb.error as error:
        raise gdb.GdbError(str(error)) from None
    finally:
        journey.is_errand = False
    return journey


def _run_to_visited_warp() -> None:
    """Warps run in a fixed order, so one that waits can take a step only once its turn has come."""
    start, number = Outlook.now(), Warp().number
    record = visits.record_of(number)
    if record["status"] != Status.FINISHED:
        journey = send(Goal.NEXT_TURN, followed=record["identity"], warp=number)
        if journey.cause == Cause.ARRIVED:
            Warp().focus = start.focus


def before_resuming(command: str) -> None:
    if _journey.is_errand:
        return
    steps = command in _STEPPING_COMMANDS
    if steps and visits.is_away() and kernel_frame():
        _run_to_visited_warp()
    visits.go_home()
    _journey.start = None
    if (warp := Warp.loaded()) is None:
        return
    breakpoints.tell_program()
    watchpoints.look_at_elements()
    if int(warp["is_on_errand"]) or warp.read_mail().get("errand"):
        warp.post(errand=None)
    steps = steps and kernel_frame() is not None
    warp["followed"] = int(warp["running"]) if steps else 0
    if steps:
        _journey.start = Outlook.now()
        if warp.has_finished and not command.endswith("i"):
            warp.post(errand={"goal": int(Goal.NEXT_LINE)})


def _suppress_report() -> None:
    if not gdb.parameter("suppress-cli-notifications") and not any(point.commands for point in _journey.hits):
        _journey.is_suppressed = True
        gdb.execute("set suppress-cli-notifications on")


def before_report() -> None:
    """Runs before gdb prints anything about a stop."""
    if evaluation.is_calling or not gdb.selected_thread():
        return
    frame = gdb.newest_frame()
    if frame.pc() != _journey.hit_at:
        _journey.hits = []
    if (warp := Warp.loaded()) is None:
        return
    warp["followed"] = 0
    if not kernel_frame():
        return
    if any(map(is_watchpoint, _journey.hits)):
        _journey.lanes = [warp.focus]
        if all(map(_is_ours_to_report, _journey.hits)):
            _suppress_report()
    elif _journey.cause is not None:
        _suppress_report()
    elif _journey.hits and is_kernel_frame(frame):
        _journey.lanes = sorted({lane for point in _journey.hits for lane in lanes_that_hit(point, warp)})
        _suppress_report()
    else:
        _journey.lanes = warp.lanes("active")
    kept = _journey.start.focus if _journey.start and _journey.start.warp == warp.name else None
    warp.focus = kept if kept is not None and kept in _journey.lanes else next(iter(_journey.lanes), 0)


def _thread() -> str:
    return f"Thread {gdb.selected_thread().num}"


def _frame() -> gdb.Frame:
    frame = kernel_frame()
    assert frame is not None
    return frame


def announce(headline: str, lanes: list[int]) -> None:
    gdb.write(f"\n{headline}, with {name_lanes(lanes)}, {describe_location(_frame())}\n{Warp().describe_focus()}\n")


def announce_fault(message: str, lanes: list[int]) -> None:
    announce(f"{_thread()} hit {message}" if message == "breakpoint()" else f"{message}\n{_thread()} stopped", lanes)


def announce_breakpoint(point: gdb.Breakpoint, lanes: list[int]) -> None:
    announce(f"{_thread()} hit {'Temporary breakpoint' if point.temporary else 'Breakpoint'} {point.number}", lanes)


def announce_change(point: Watchpoint, old: Any, new: Any, lanes: list[int]) -> None:
    gdb.write(f'\n{_thread()} "{gdb.selected_thread().name}" hit {point.title}\n\n')
    gdb.write(f"Old value = {point.show_value(old)}\nNew value = {point.show_value(new)}\n")
    announce_step(None, lanes)


def announce_step(start: Outlook | None, lanes: list[int], function: str | None = None) -> None:
    """As gdb ends a step that began in `function`."""
    gdb.write(f"{describe_line(_frame()) if _frame().name() == function else describe_location(_frame())}\n")
    _announce_lanes(start, lanes)


def _announce_lanes(start: Outlook | None, lanes: list[int]) -> None:
    if start != Outlook.now():
        gdb.write(f"Stopped with {name_lanes(lanes)}\n{Warp().describe_focus()}\n")


def point_numbered(number: int) -> gdb.Breakpoint:
    return next(point for point in gdb.breakpoints() if point.number == number)


def announce_arrival(journey: Journey) -> None:
    report = journey.report
    if "fault" in report:
        announce_fault(report["fault"], journey.lanes)
    elif "breakpoint" in report:
        gdb.write(report["error"] and f"Error in testing the condition: {report['error']}\n")
        announce_breakpoint(point_numbered(report["breakpoint"]), journey.lanes)
    elif "watchpoint" in report and isinstance(point := point_numbered(report["watchpoint"]), Watchpoint):
        announce_change(point, report["old"], report["new"], journey.lanes)
    else:
        announce_step(None, journey.lanes)


def _announce_stop(journey: Journey) -> None:
    is_ours = journey.is_suppressed or any(point in journey.silenced for point in journey.hits)
    if not is_ours:
        _announce_lanes(None if journey.hits else journey.start, journey.lanes)
    elif changed := [point for point in journey.hits if isinstance(point, OnElement)]:
        for point in changed:
            announce_change(point, point.old, point.new, journey.lanes)
    elif journey.cause == Cause.FAULT:
        announce_fault(journey.message, journey.lanes)
    elif journey.cause == Cause.FINISHED:
        gdb.write(f"[{Warp().name} has finished; `continue` runs the others]\n")
    elif journey.cause == Cause.ARRIVED:
        announce_arrival(journey)
    else:
        announce_breakpoint(journey.hits[0], journey.lanes)


def _end_journey(_event: object = None) -> Journey:
    global _journey, latest
    latest, _journey = _journey, Journey()
    for point in filter(gdb.Breakpoint.is_valid, latest.silenced):
        point.silent = False
    if latest.is_suppressed:
        gdb.execute("set suppress-cli-notifications off")
    return latest


def _report(event: gdb.StopEvent) -> None:
    if evaluation.is_calling:
        return
    journey = _end_journey()
    journey.signal = getattr(event, "stop_signal", "")
    watchpoints.delete_stale()
    if gdb.parameter("suppress-cli-notifications") or (journey.hits and all(map(_is_silent, journey.hits))):
        return
    if journey.is_errand and journey.cause == Cause.ARRIVED:
        return
    if kernel_frame():
        _announce_stop(journey)
    displays.show_all()


def _hook(command: str, call: str) -> None:
    gdb.execute(f"define hook-{command}\n{python_command(__name__, call)}\nend")


def install() -> None:
    for command in (*_STEPPING_COMMANDS, "continue", "jump", "signal", "detach"):
        _hook(command, f"before_resuming('{command}')")
    _hook("stop", "before_report()")
    for pattern in _NOT_STEPPED_INTO:
        gdb.execute(f"skip -rfunction {pattern}", to_string=True)
    gdb.events.breakpoint_modified.connect(_note_hit)
    gdb.events.stop.connect(_report)
    gdb.events.exited.connect(_end_journey)
    gdb.events.exited.connect(lambda _event: visits.forget())
    # An editor resumes without the hooks.
    gdb.events.cont.connect(lambda _event: None if evaluation.is_calling else visits.go_home())
    if any(map(_is_core, gdb.objfiles())):
        _Catcher()
    else:
        gdb.events.new_objfile.connect(_catch_stops)
