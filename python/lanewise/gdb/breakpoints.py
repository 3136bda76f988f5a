"""Makes gdb's breakpoints fit kernels: conditions hold for each lane, and none slides into another function."""

import re

import gdb

from . import conditions, syntax, watchpoints
from .frames import path_of
from .settings import with_output
from .syntax import NotPython
from .warp import Warp, is_kernel_symtab, on_kernel_load, selected_kernel_frame
from .watchpoints import is_watchpoint

# What the program was last told, and which process and launch that was.
_told: object = None
# gdb 13 disables a pending breakpoint whose condition is changed, so the new one waits here, by its number.
_deferred: dict[int, str] = {}
# The numbers of those that have had a place to stop at.
_placed: set[int] = set()


class _HostFunctions(gdb.Parameter):
    """When off, `break NAME` stops only in kernels, although NumPy or the C library may have a function NAME too.
    `break -qualified NAME` and `break FILE:NAME` still reach host code."""

    set_doc = "Set whether a breakpoint on a bare name also stops in host code."
    show_doc = "Show whether a breakpoint on a bare name also stops in host code."

    def __init__(self) -> None:
        super().__init__("host-functions", gdb.COMMAND_BREAKPOINTS, gdb.PARAM_BOOLEAN)
        self.value = True


def _is_in_kernel(place: gdb.BreakpointLocation) -> bool:
    return is_kernel_symtab(gdb.find_pc_line(place.address).symtab)


def _is_in_cpp(place: gdb.BreakpointLocation) -> bool:
    return syntax.is_cpp(gdb.find_pc_line(place.address).symtab)


def _symbol_at(address: int) -> str:
    return gdb.execute(f"info symbol {address:#x}", to_string=True) or ""


def _first_line_of_function(address: int) -> int:
    block = gdb.block_for_pc(address)
    while block is not None and block.function is None:
        block = block.superblock
    if block is not None and block.function is not None:
        return block.function.line
    # Without -g, host code has only symbols and lines.
    offset = re.search(r" \+ (\d+) in section", _symbol_at(address))
    return gdb.find_pc_line(address - int(offset[1] if offset else 0)).line


def _is_unwanted(written: str, place: gdb.BreakpointLocation) -> bool:
    if not _is_in_kernel(place) and not syntax.is_executable:
        return written.isidentifier() and not gdb.parameter("host-functions")
    if syntax.is_executable and "__device_stub__" in _symbol_at(place.address):  # Host code that has a kernel's line.
        return True
    # gdb moves a breakpoint on to the next line that has code, which may be in a kernel that was compiled earlier.
    line = re.search(r"(?::|-line )(\d+)$", written)
    if line is None or place.source is None or place.source[1] == int(line[1]):
        return False
    return int(line[1]) < _first_line_of_function(place.address)


def tell_program(deleted: gdb.Breakpoint | None = None) -> None:
    """Of the breakpoints and watchpoints, if they have changed."""
    global _told
    warp = Warp.loaded()
    if warp is None or watchpoints.are_suspended:
        return
    enabled = [point for point in gdb.breakpoints() if point.is_valid() and point.enabled and point is not deleted]
    breakpoints = [
        {"number": point.number, "address": place.address, "condition": conditions.for_program(condition, is_cpp)}
        for point in enabled
        if not is_watchpoint(point) and point.visible
        for condition in [conditions.unwrap(point.condition)]
        for place in point.locations
        if place.enabled and _is_in_kernel(place)
        for is_cpp in [_is_in_cpp(place)]
    ]
    watched = [point.for_program() for point in enabled if isinstance(point, watchpoints.Watchpoint)]
    news = (gdb.selected_inferior().pid, breakpoints, watched)
    if news != _told:
        _told = news
        warp.post(breakpoints=breakpoints, watchpoints=watched)


def _adapt(point: gdb.Breakpoint) -> None:
    if not point.visible:
        return
    if is_watchpoint(point):
        text = point.expression or ""
        if not isinstance(point, watchpoints.Watchpoint) and text != syntax.for_gdb(text) and point.enabled:
            point.enabled = False
            gdb.write(f"Watchpoint {point.number} is disabled: write {syntax.for_gdb(text)}\n")
    else:
        if not point.pending and point.number in _deferred:
            set_condition(point, _deferred.pop(point.number))
        for place in point.locations:
            if place.enabled and _is_unwanted(point.location or "", place):
                place.enabled = False
        if any(place.enabled for place in point.locations):
            _placed.add(point.number)
        condition = point.condition
        if condition and condition != conditions.wrap(condition) and any(map(_is_in_kernel, point.locations)):
            point.condition = conditions.wrap(condition)
    tell_program()


def set_condition(point: gdb.Breakpoint, text: str) -> None:
    """gdb never parses a kernel's, so it cannot drop the breakpoint for one that it does not understand."""
    if is_watchpoint(point):
        watchpoints.set_condition(point, text)
        return
    if point.pending:
        _deferred[point.number] = text
    elif text:
        point.condition = conditions.wrap(text)  # A name may come to mean a kernel's function too.
    else:
        point.condition = None


def _remark_on(point: gdb.Breakpoint, condition: str) -> None:
    is_python = any(_is_in_kernel(place) and not _is_in_cpp(place) for place in point.locations)
    try:
        if condition and (is_python or (point.pending and not syntax.names_cpp(point.location or ""))):
            syntax.parse(conditions.unwrap(condition))
    except NotPython as reason:
        gdb.write(f"The condition is not Python ({reason}). gdb will test it as C++, and stop there if it cannot.\n")


def create(location: str, condition: str, is_temporary: bool = False) -> gdb.Breakpoint:
    point, said = with_output(lambda: gdb.Breakpoint(location, temporary=is_temporary))
    if point.locations and not any(place.enabled for place in point.locations):  # gdb would name a place of no use.
        said = f"{'Temporary breakpoint' if is_temporary else 'Breakpoint'} {point.number} ({location}) pending.\n"
    gdb.write(said)
    _remark_on(point, condition)
    if condition:
        set_condition(point, condition)
    return point


class _Break(gdb.Command):
    """Set breakpoint at specified location.
    Usage: break|tbreak [LOCATION] [thread THREADNUM] [if CONDITION]

    These are gdb's own commands, except that in a kernel CONDITION is Python, and is tested in each lane.
    A breakpoint from tbreak is deleted when it is hit. "help hbreak" describes locations."""

    def __init__(self, name: str) -> None:
        super().__init__(name, gdb.COMMAND_BREAKPOINTS, gdb.COMPLETE_LOCATION)
        self._is_temporary = name == "tbreak"

    def invoke(self, argument: str, from_tty: bool) -> None:
        location, *condition = re.split(r"(?:^|\s)(?:-force-condition\s+)?if(?=[\s(])", argument, maxsplit=1)
        if not location and (frame := selected_kernel_frame()):
            # gdb's default is the last line that it showed itself.
            location = f"{conditions.quote(path_of(frame.find_sal()))}:{frame.find_sal().line}"
        try:
            create(location, "".join(condition).strip(), self._is_temporary)
        except (gdb.error, RuntimeError) as error:
            raise gdb.GdbError(str(error)) from None


class _Condition(gdb.Command):
    """Specify breakpoint number N to break only if COND is true.
    Usage: condition N [COND]

    In a kernel COND is Python, and is tested in each lane. Without it, the breakpoint becomes unconditional."""

    def __init__(self) -> None:
        super().__init__("condition", gdb.COMMAND_BREAKPOINTS, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        parts = re.fullmatch(r"(?:-force\s+)?(\d+|\$\w+)\s*(.*)", argument, re.DOTALL)
        if parts is None:
            raise gdb.GdbError("Expected a breakpoint's number, as in: condition 1 i == 163")
        try:
            number = int(gdb.parse_and_eval(parts[1]))
            point = next((each for each in gdb.breakpoints() if each.number == number), None)
            if point is None:
                raise gdb.GdbError(f"No breakpoint number {number}.")
            _remark_on(point, parts[2])
            set_condition(point, parts[2])
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
        if from_tty and not parts[2]:
            gdb.write(f"Breakpoint {number} now unconditional.\n")


def _forget_process(_event: object) -> None:
    global _told
    _told = None


def _tell_of_unplaced(_event: object) -> None:
    for point in gdb.breakpoints():
        if point.visible and point.enabled and point.location and point.number not in _placed:
            gdb.write(
                f"Breakpoint {point.number} ({point.location}) was never set: no kernel that ran has code there.\n"
                "To stop in a kernel whose source is a string, break at its name.\n"
            )


def install() -> None:
    gdb.execute("set breakpoint pending on")
    _HostFunctions()
    _Break("break")
    _Break("tbreak")
    _Condition()
    gdb.events.breakpoint_created.connect(_adapt)
    gdb.events.breakpoint_modified.connect(_adapt)
    gdb.events.breakpoint_deleted.connect(lambda point: tell_program(point) if point.visible else None)
    on_kernel_load(tell_program)
    gdb.events.exited.connect(_forget_process)
    gdb.events.exited.connect(_tell_of_unplaced)
    for point in gdb.breakpoints():
        _adapt(point)
