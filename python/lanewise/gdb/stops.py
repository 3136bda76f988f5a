"""What happens when the program stops in a kernel: where the focus goes, and what is said.

Any call of `gdb.execute` during a stop sets off the commands of the breakpoint that was hit, so where there are some,
none is made here.
"""

import dataclasses

import gdb

from .breakpoints import is_watchpoint
from .conditions import lanes_that_hit
from .frames import describe_location
from .warp import Warp, is_kernel_frame, kernel_frame, name_lanes

_CORE = "liblanewise"
_STEPPING_COMMANDS = ("next", "step", "nexti", "stepi", "finish", "until", "advance")


@dataclasses.dataclass
class _Journey:
    """What is known about the way from one stop to the next."""

    start: tuple[int, list[int]] | None = None  # The focus and the active lanes, if it is a step in a kernel.
    hits: list[gdb.Breakpoint] = dataclasses.field(default_factory=list)
    hit_at: int = 0
    fault: tuple[str, list[int]] | None = None
    lanes: list[int] = dataclasses.field(default_factory=list)
    # gdb's own report of the stop gives way to ours: by a setting, or by making a breakpoint with commands silent.
    is_suppressed: bool = False
    silenced: list[gdb.Breakpoint] = dataclasses.field(default_factory=list)


_journey = _Journey()
_hit_counts: dict[int, int] = {}


class _FaultCatcher(gdb.Breakpoint):
    """Hears from the host function that reports a fault, and stops once that has returned to the kernel."""

    def __init__(self) -> None:
        super().__init__(function="lanewise_stop", qualified=True, internal=True)

    def stop(self) -> bool:
        if frame := kernel_frame():
            warp = Warp()
            if _journey.fault is None:
                gdb.Breakpoint(f"*{frame.pc()}", internal=True, temporary=True).silent = True
                _journey.fault = warp["message"].string(), warp.lanes("stopped")
        return False


def _catch_faults(event: gdb.NewObjFileEvent) -> None:
    if _CORE in (event.new_objfile.filename or ""):
        gdb.events.new_objfile.disconnect(_catch_faults)
        _FaultCatcher()


def _is_silent(point: gdb.Breakpoint) -> bool:
    return point.silent or (point.commands or "").startswith("silent\n")


def _note_hit(point: gdb.Breakpoint) -> None:
    before, _hit_counts[point.number] = _hit_counts.get(point.number, 0), point.hit_count
    if point.visible and point.hit_count > before:
        place = gdb.newest_frame().pc()
        # A hit that is ignored counts too, so only those at the last place can be the reason for the stop.
        _journey.hits = [*(_journey.hits if place == _journey.hit_at else []), point]
        _journey.hit_at = place
        if point.commands and not _is_silent(point) and not is_watchpoint(point) and kernel_frame():
            _journey.silenced.append(point)
            point.silent = True


def before_resuming(steps: bool) -> None:
    _journey.start = None
    if kernel_frame():
        warp = Warp()
        warp.follow(steps)
        _journey.start = (warp.focus, warp.lanes("active")) if steps else None


def _suppress_report() -> None:
    if not gdb.parameter("suppress-cli-notifications") and not any(point.commands for point in _journey.hits):
        _journey.is_suppressed = True
        gdb.execute("set suppress-cli-notifications on")


def before_report() -> None:
    """Runs before gdb prints anything about a stop."""
    if not gdb.selected_thread():
        return
    frame = gdb.newest_frame()
    if frame.pc() != _journey.hit_at:
        _journey.hits = []
    if not kernel_frame():
        if _journey.start:
            Warp().follow(False)
            if not _journey.hits and _CORE in (gdb.solib_name(frame.pc()) or ""):
                _suppress_report()
        return
    warp = Warp()
    warp.follow(False)
    if any(map(is_watchpoint, _journey.hits)):
        _journey.lanes = [warp.focus]
    elif _journey.fault:
        _journey.lanes = _journey.fault[1]
        _suppress_report()
    elif _journey.hits and is_kernel_frame(frame):
        _journey.lanes = sorted({lane for point in _journey.hits for lane in lanes_that_hit(point, warp)})
        _suppress_report()
    else:
        _journey.lanes = warp.lanes("active")
    kept = _journey.start[0] if _journey.start else None
    warp.focus = kept if kept is not None and kept in _journey.lanes else next(iter(_journey.lanes), 0)


def _headline(journey: _Journey) -> str:
    thread = f"Thread {gdb.selected_thread().num}"
    if journey.fault:
        message = journey.fault[0]
        return f"{thread} hit {message}" if message == "breakpoint()" else f"{message}\n{thread} stopped"
    point = journey.hits[0]
    return f"{thread} hit {'Temporary breakpoint' if point.temporary else 'Breakpoint'} {point.number}"


def _end_journey(_event: object = None) -> _Journey:
    global _journey
    journey, _journey = _journey, _Journey()
    for point in filter(gdb.Breakpoint.is_valid, journey.silenced):
        point.silent = False
    if journey.is_suppressed:
        gdb.execute("set suppress-cli-notifications off")
    return journey


def _report(_event: gdb.StopEvent) -> None:
    journey = _end_journey()
    if gdb.parameter("suppress-cli-notifications") or (journey.hits and all(map(_is_silent, journey.hits))):
        return
    if not kernel_frame():
        if journey.is_suppressed:
            gdb.write(f"[{Warp().name} has finished; `continue` runs the others]\n")
        return
    warp = Warp()
    if journey.is_suppressed or any(point in journey.silenced for point in journey.hits):
        location = describe_location(gdb.newest_frame())
        gdb.write(f"\n{_headline(journey)}, with {name_lanes(journey.lanes)}, {location}\n{warp.describe_focus()}\n")
        if journey.is_suppressed:
            gdb.execute("display")
    elif journey.hits or journey.start != (warp.focus, warp.lanes("active")):
        gdb.write(f"Stopped with {name_lanes(journey.lanes)}\n{warp.describe_focus()}\n")


def _hook(command: str, call: str) -> None:
    gdb.execute(f"define hook-{command}\npython __import__('sys').modules['{__name__}'].{call}\nend")


def install() -> None:
    for command in (*_STEPPING_COMMANDS, "continue"):
        _hook(command, f"before_resuming({command != 'continue'})")
    _hook("stop", "before_report()")
    gdb.events.breakpoint_modified.connect(_note_hit)
    gdb.events.stop.connect(_report)
    gdb.events.exited.connect(_end_journey)
    if any(_CORE in (objfile.filename or "") for objfile in gdb.objfiles()):
        _FaultCatcher()
    else:
        gdb.events.new_objfile.connect(_catch_faults)
