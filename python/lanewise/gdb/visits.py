"""Looking at a warp that is not the one that runs.

Its frames lie on a stack of its own. With three registers changed, gdb takes them for the thread's, and all its
commands work on them. The registers must be put back before the program moves.
"""

import dataclasses
import struct

import gdb

from .values import contents
from .warp import SIZE, Status, Warp, address_of, position_in, set_register

_REGISTERS = {"pc": "$pc", "sp": "$rsp", "bp": "$rbp"}
_FIELDS = ("warp", "threads", "active", "finished")


@dataclasses.dataclass
class _Home:
    thread: gdb.InferiorThread
    registers: dict[str, int]
    fields: dict[str, int]
    positions: bytes
    focus: int


_home: _Home | None = None


def is_away() -> bool:
    return _home is not None


def running_warp() -> int:
    return _home.fields["warp"] if _home else Warp().number


def record_of(number: int) -> dict[str, int]:
    """A warp's `WarpRecord`. That of the running one is brought up to date."""
    warp = Warp()
    record = warp["warps"][number]
    found = {field.name or "": int(record[field]) for field in record.type.fields()}
    if number == running_warp():
        home = _home or _here(warp)
        found |= home.fields | home.registers
    return found


def _here(warp: Warp) -> _Home:
    frame, positions = gdb.newest_frame(), warp["thread_index"]
    return _Home(
        gdb.selected_thread(),
        {name: int(frame.read_register(register[1:])) for name, register in _REGISTERS.items()},
        {name: int(warp[name]) for name in _FIELDS},
        contents(address_of(positions), positions.type.sizeof),
        warp.focus,
    )


def _move(to: _Home) -> None:
    for name, register in _REGISTERS.items():
        set_register(register, to.registers[name])
    warp = Warp()
    for name in _FIELDS:
        warp[name] = to.fields[name]
    warp["thread_index"] = to.positions
    warp.focus = to.focus


def go_home() -> None:
    global _home
    home, _home = _home, None
    if home is not None and home.thread.is_valid():
        selected = gdb.selected_thread()
        home.thread.switch()
        _move(home)
        selected.switch()


def visit(number: int) -> None:
    """Leaves the focus on the warp's first active lane."""
    global _home
    warp = Warp.stopped()
    if not 0 <= number < warp.count:
        raise gdb.GdbError(f"There is no warp {number}: the block has {warp.count}, numbered from 0.")
    if number == running_warp():
        go_home()
        return
    record = record_of(number)
    if not record["pc"]:
        reason = "has not started" if record["status"] == Status.UNSTARTED else "was cancelled"
        raise gdb.GdbError(f"Warp {number} {reason}, and has no frame.")
    size = warp.position("block_size")
    positions = b"".join(struct.pack("3i", *position_in(size, number * SIZE + lane)) for lane in range(SIZE))
    lanes = record["active"] or record["threads"]
    _home = _home or _here(warp)
    _move(_Home(_home.thread, record, record | {"warp": number}, positions, (lanes & -lanes).bit_length() - 1))


def forget() -> None:
    global _home
    _home = None
