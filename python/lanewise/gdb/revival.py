"""Keeps the breakpoints whose kernel goes away, as when the program is run again.

gdb complains of an enabled breakpoint that it can no longer place, and disables it for good. A disabled one it goes on
trying to place in silence. So they sleep until a kernel brings their line back.
"""

import gdb

from .warp import is_kernel_symtab, on_kernel_load

# Both by the breakpoint's number. While a kernel is being unloaded, gdb can no longer say what is in it.
_kernels: dict[int, list[gdb.Objfile]] = {}
_asleep: set[int] = set()


def _note(point: gdb.Breakpoint) -> None:
    if point.visible and point.type == gdb.BP_BREAKPOINT:
        symtabs = [gdb.find_pc_line(place.address).symtab for place in point.locations]
        if kernels := [symtab.objfile for symtab in symtabs if is_kernel_symtab(symtab)]:
            _kernels[point.number] = kernels


def _sleep(event: gdb.FreeObjFileEvent) -> None:
    for point in gdb.breakpoints():
        if point.number not in _kernels:
            continue
        _kernels[point.number] = [each for each in _kernels[point.number] if each is not event.objfile]
        if not _kernels[point.number]:
            if point.enabled:
                _asleep.add(point.number)
                point.enabled = False
            del _kernels[point.number]


def _wake() -> None:
    for point in gdb.breakpoints():
        _note(point)
        if point.number in _asleep and point.number in _kernels:
            _asleep.remove(point.number)
            point.enabled = True


def install() -> None:
    gdb.events.breakpoint_created.connect(_note)
    gdb.events.free_objfile.connect(_sleep)
    on_kernel_load(_wake)
