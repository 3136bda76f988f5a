"""Makes gdb's breakpoints fit kernels: conditions hold for each lane, and none slides into another function."""

import re

import gdb

from . import conditions, expressions
from .warp import is_kernel_symtab

_WATCHPOINTS = (gdb.BP_WATCHPOINT, gdb.BP_HARDWARE_WATCHPOINT, gdb.BP_READ_WATCHPOINT, gdb.BP_ACCESS_WATCHPOINT)


def is_watchpoint(point: gdb.Breakpoint) -> bool:
    return point.type in _WATCHPOINTS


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


def _first_line_of_function(address: int) -> int:
    block = gdb.block_for_pc(address)
    while block is not None and block.function is None:
        block = block.superblock
    return block.function.line if block is not None and block.function is not None else 0


def _is_unwanted(written: str, place: gdb.BreakpointLocation) -> bool:
    if not _is_in_kernel(place):
        return written.isidentifier() and not gdb.parameter("host-functions")
    # gdb moves a breakpoint on to the next line that has code, which may be in a kernel that was compiled earlier.
    line = re.search(r"(?::|-line )(\d+)$", written)
    if line is None or place.source is None or place.source[1] == int(line[1]):
        return False
    return int(line[1]) < _first_line_of_function(place.address)


def _adapt(point: gdb.Breakpoint) -> None:
    if is_watchpoint(point):
        if point.expression and point.expression != expressions.rewrite(point.expression) and point.enabled:
            point.enabled = False
            gdb.write(f"Watchpoint {point.number} is disabled: write {expressions.rewrite(point.expression)}\n")
        return
    for place in point.locations:
        if place.enabled and _is_unwanted(point.location or "", place):
            place.enabled = False
    condition = point.condition
    if condition and condition != conditions.wrap(condition) and any(map(_is_in_kernel, point.locations)):
        point.condition = conditions.wrap(condition)


def install() -> None:
    gdb.execute("set breakpoint pending on")
    _HostFunctions()
    gdb.events.breakpoint_created.connect(_adapt)
    gdb.events.breakpoint_modified.connect(_adapt)
    for point in gdb.breakpoints():
        _adapt(point)
