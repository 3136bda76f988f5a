"""What happens when the program stops in a kernel: where the focus goes, and what is said."""

import dataclasses

import gdb

from .breakpoints import is_watchpoint
from .conditions import lanes_that_hit
from .frames import show_location
from .warp import Warp, is_kernel_frame, kernel_frame, name_lanes

_STEPPING_COMMANDS = ("next", "step", "nexti", "stepi", "finish", "until", "advance")


@dataclasses.dataclass
class _Journey:
    """What is known about the way from one stop to the next."""

    start: tuple[int, list[int]] | None = None  # The focus and the active lanes, if it is a step in a kernel.
    hits: list[gdb.Breakpoint] = dataclasses.field(default_factory=list)
    hit_at: int = 0
    fault: tuple[str, list[int]] | None = None
    lanes: list[int] = dataclasses.field(default_factory=list)
    was_quiet: bool | None = None  # gdb's own setting, if its report of the stop is being held back.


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
    if "liblanewise" in (event.new_objfile.filename or ""):
        gdb.events.new_objfile.disconnect(_catch_faults)
        _FaultCatcher()


def _note_hit(point: gdb.Breakpoint) -> None:
    before, _hit_counts[point.number] = _hit_counts.get(point.number, 0), point.hit_count
    if point.hit_count > before:
        place = gdb.newest_frame().pc()
        # A hit that is ignored counts too, so only those at the last place can be the reason for the stop.
        _journey.hits = [*(_journey.hits if place == _journey.hit_at else []), point]
        _journey.hit_at = place


def before_resuming(steps: bool) -> None:
    _journey.start = None
    if kernel_frame():
        warp = Warp()
        warp.follow(steps)
        _journey.start = (warp.focus, warp.lanes("active")) if steps else None


def _hold_report_back() -> None:
    _journey.was_quiet = bool(gdb.parameter("suppress-cli-notifications"))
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
            if "Warp::run" in (frame.name() or "") or frame.name() is None:
                _hold_report_back()
        return
    warp = Warp()
    warp.follow(False)
    if any(map(is_watchpoint, _journey.hits)):
        _journey.lanes = [warp.focus]
    elif _journey.fault:
        _journey.lanes = _journey.fault[1]
        _hold_report_back()
    elif _journey.hits and is_kernel_frame(frame):
        _journey.lanes = sorted({lane for point in _journey.hits for lane in lanes_that_hit(point, warp)})
        _hold_report_back()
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


def _report(_event: gdb.StopEvent) -> None:
    global _journey
    journey, _journey = _journey, _Journey()
    if journey.was_quiet is False:
        gdb.execute("set suppress-cli-notifications off")
    if journey.was_quiet or (journey.hits and not journey.fault and all(point.silent for point in journey.hits)):
        return
    if not kernel_frame():
        if journey.was_quiet is not None:
            gdb.write(f"[{Warp().name} has finished; `continue` runs the others]\n")
        return
    warp = Warp()
    if journey.was_quiet is not None:
        gdb.write(f"\n{_headline(journey)}, with {name_lanes(journey.lanes)}, ")
        show_location(gdb.newest_frame())
        gdb.write(f"{warp.describe_focus()}\n")
        gdb.execute("display")
    elif journey.hits or journey.start != (warp.focus, warp.lanes("active")):
        gdb.write(f"Stopped with {name_lanes(journey.lanes)}\n{warp.describe_focus()}\n")


def _forget(_event: gdb.ExitedEvent) -> None:
    global _journey
    _journey = _Journey()
    gdb.set_convenience_variable("_simd_lane", None)


def _hook(command: str, call: str) -> None:
    gdb.execute(f"define hook-{command}\npython __import__('sys').modules['{__name__}'].{call}\nend")


def install() -> None:
    for command in (*_STEPPING_COMMANDS, "continue"):
        _hook(command, f"before_resuming({command != 'continue'})")
    _hook("stop", "before_report()")
    gdb.events.breakpoint_modified.connect(_note_hit)
    gdb.events.stop.connect(_report)
    gdb.events.exited.connect(_forget)
    if any("liblanewise" in (objfile.filename or "") for objfile in gdb.objfiles()):
        _FaultCatcher()
    else:
        gdb.events.new_objfile.connect(_catch_faults)
