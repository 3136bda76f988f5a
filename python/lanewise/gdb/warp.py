"""The warp that the program has stopped in: a view of `DebugState` in the core."""

import contextlib
import enum
import itertools
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gdb

SIZE = 32
Status = enum.IntEnum(
    "Status", "UNSTARTED RUNNING AT_BARRIER AT_GRID_BARRIER GIVING_WAY PAUSED RELEASED FINISHED", start=0
)
Position = tuple[int, int, int]


def is_kernel_symtab(symtab: gdb.Symtab | None) -> bool:
    return symtab is not None and symtab.producer == "lanewise"


def is_kernel_frame(frame: gdb.Frame) -> bool:
    return is_kernel_symtab(frame.find_sal().symtab)


def frames() -> Iterator[gdb.Frame]:
    """Those of the selected thread, innermost first."""
    frame: gdb.Frame | None = gdb.newest_frame() if gdb.selected_thread() else None
    while frame is not None:
        yield frame
        frame = frame.older()


def kernel_frame() -> gdb.Frame | None:
    """The innermost one. A kernel calls only a few levels into the host."""
    return next(filter(is_kernel_frame, itertools.islice(frames(), 24)), None)


def _is_kernel_objfile(objfile: gdb.Objfile) -> bool:
    return (objfile.username or "").startswith("<in-memory")


def on_kernel_load(action: Callable[[], None]) -> None:
    def hear(event: gdb.NewObjFileEvent) -> None:
        if _is_kernel_objfile(event.new_objfile):
            action()

    gdb.events.new_objfile.connect(hear)


def selected_kernel_frame() -> gdb.Frame | None:
    frame = gdb.selected_frame() if gdb.selected_thread() else None
    return frame if frame is not None and is_kernel_frame(frame) else None


def identify(frame: gdb.Frame) -> dict[str, int]:
    """How the program knows a kernel's frame."""
    inlined, outer = 0, frame
    while outer.type() == gdb.INLINE_FRAME and (older := outer.older()) is not None:
        inlined, outer = inlined + 1, older
    return {"warp": Warp().number, "sp": int(outer.read_register("sp")), "inlined": inlined}


def is_on_stack(address: int) -> bool:
    """Whether it is in one of the frames of the kernel that the selected thread is in."""
    stack = list(itertools.dropwhile(lambda frame: not is_kernel_frame(frame), frames()))
    host = next(itertools.filterfalse(is_kernel_frame, stack))
    return int(stack[0].read_register("sp")) <= address < int(host.read_register("sp"))


def set_register(name: str, value: int) -> None:
    """Of the selected thread. Its newest frame is then selected."""
    gdb.newest_frame().select()
    gdb.parse_and_eval(f"{name} = {value:#x}")
    gdb.newest_frame().select()


def lanes_in(bits: int) -> list[int]:
    return [lane for lane in range(SIZE) if bits >> lane & 1]


def name_runs(numbers: Sequence[int]) -> str:
    """Such as "0-7 11"."""
    runs = [[each for _, each in run] for _, run in itertools.groupby(enumerate(numbers), lambda at: at[1] - at[0])]
    return " ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def name_lanes(lanes: Sequence[int]) -> str:
    """Such as "SIMD lane 5" or "SIMD lanes [0-7 11]"."""
    return f"SIMD lane {lanes[0]}" if len(lanes) == 1 else f"SIMD lanes [{name_runs(lanes)}]"


def _position(value: gdb.Value) -> Position:
    return int(value["x"]), int(value["y"]), int(value["z"])


def position_in(size: Position, number: int) -> Position:
    return number % size[0], number // size[0] % size[1], number // size[0] // size[1]


def number_in(size: Position, position: Position) -> int:
    return (position[2] * size[1] + position[1]) * size[0] + position[0]


def read_json(text: gdb.Value) -> Any:
    return json.loads(text.string("utf-8")) if int(text) else None


def address_of(value: gdb.Value) -> int:
    """0 if it has none."""
    return 0 if value.address is None else int(value.address)


class Warp:
    """Valid until the program runs on."""

    def __init__(self) -> None:
        symbol = gdb.lookup_static_symbol("lanewise_state")
        if symbol is None:
            raise gdb.GdbError("No kernel is loaded.")
        self._state = symbol.value()  # Lazy, so each field is read afresh.
        self._focus_address = address_of(self["focus"])
        self._inferior = gdb.selected_inferior()

    @classmethod
    def stopped(cls) -> "Warp":
        if kernel_frame() is None:
            raise gdb.GdbError("The selected thread is not in a kernel.")
        return cls()

    @classmethod
    def loaded(cls) -> "Warp | None":
        """The state lasts as long as the process, and can be reached while any kernel is loaded."""
        has_state = gdb.selected_inferior().pid and gdb.lookup_static_symbol("lanewise_state")
        return cls() if has_state else None

    def __setitem__(self, field: str, value: int | bytes) -> None:
        place = self[field]
        data = value.to_bytes(place.type.sizeof, sys.byteorder) if isinstance(value, int) else value
        if len(data) > place.type.sizeof:
            raise gdb.GdbError(f"That is too much at once: the program takes {place.type.sizeof} bytes from gdb.")
        self._inferior.write_memory(address_of(place), data)

    def holds(self, address: int) -> bool:
        return 0 <= address - address_of(self._state) < self._state.type.sizeof

    def read_mail(self) -> dict[str, Any]:
        """What the program has not picked up yet."""
        mail = self["mail"]
        return read_json(mail[0].address.cast(self["message"].type)) if int(self["has_mail"]) else {}  # type: ignore[union-attr]

    def post(self, **mail: Any) -> None:
        """Leaves word for the kernel's next event. `Session::read_mail` in the core lists the keys."""
        self["mail"] = json.dumps(self.read_mail() | mail).encode() + b"\0"
        self["has_mail"] = 1

    def position(self, field: str) -> Position:
        return _position(self[field])

    @property
    def number(self) -> int:
        return int(self["warp"])

    @property
    def thread_count(self) -> int:
        """Of the block."""
        x, y, z = self.position("block_size")
        return x * y * z

    @property
    def count(self) -> int:
        """The warps of the block."""
        return -(-self.thread_count // SIZE)

    @property
    def has_finished(self) -> bool:
        return not self.lanes("active") and self.lanes("finished") == self.lanes("threads")

    def __getitem__(self, field: str) -> gdb.Value:
        return self._state[field]

    def lanes(self, field: str) -> list[int]:
        return lanes_in(int(self[field]))

    @property
    def focus(self) -> int:
        return int(self["focus"])

    @focus.setter
    def focus(self, lane: int) -> None:
        self._inferior.write_memory(self._focus_address, lane.to_bytes(8, sys.byteorder))
        gdb.set_convenience_variable("_simd_lane", lane)

    @contextlib.contextmanager
    def visit(self, lanes: Sequence[int]) -> Iterator[Iterator[int]]:
        """Gives an iterator that puts the focus on each lane in turn. Afterwards the focus returns."""

        def each() -> Iterator[int]:
            for lane in lanes:
                self.focus = lane
                yield lane

        before = self.focus
        try:
            yield each()
        finally:
            self.focus = before

    def state_of(self, lane: int) -> str:
        return next((state for state in ("active", "finished") if lane in self.lanes(state)), "inactive")

    def thread_of(self, lane: int) -> Position:
        return _position(self["thread_index"][lane])

    @property
    def name(self) -> str:
        return f"block {_position(self['block_index'])}, warp {self.number}"

    def describe_focus(self) -> str:
        lane = self.focus
        state = "" if self.state_of(lane) == "active" else f", {self.state_of(lane)}"
        return f"[block {_position(self['block_index'])}, thread {self.thread_of(lane)}, lane {lane}{state}]"
