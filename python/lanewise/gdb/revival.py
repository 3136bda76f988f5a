"""Keeps the breakpoints whose kernel goes away, as when the program is run again.

gdb complains of an enabled breakpoint that it can no longer place, and disables it for good. A disabled one it goes on
trying to place in silence. So they sleep until a kernel brings their line back.
"""

import gdb

from .warp import is_kernel_objfile, is_kernel_symtab, on_kernel_load

_asleep: set[int] = set()  # By number.


def _places(point: gdb.Breakpoint) -> list[gdb.Symtab | None]:
    return (
        [gdb.find_pc_line(place.address).symtab for place in point.locations] if point.type == gdb.BP_BREAKPOINT else []
    )


def _sleep(event: gdb.FreeObjFileEvent) -> None:
    if not is_kernel_objfile(event.objfile):
        return
    for point in gdb.breakpoints():
        places = _places(point) if point.enabled and point.visible else []
        if places and all(place is not None and place.objfile == event.objfile for place in places):
            _asleep.add(point.number)
            point.enabled = False


def _wake() -> None:
    for point in gdb.breakpoints():
        if point.number in _asleep and any(map(is_kernel_symtab, _places(point))):
            _asleep.remove(point.number)
            point.enabled = True


def install() -> None:
    gdb.events.free_objfile.connect(_sleep)
    on_kernel_load(_wake)
