"""The warp that the program has stopped in: a view of `DebugState` in the core."""

import contextlib
import itertools
import sys
from collections.abc import Iterator, Sequence

import gdb

SIZE = 32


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


def lanes_in(bits: int) -> list[int]:
    return [lane for lane in range(SIZE) if bits >> lane & 1]


def name_lanes(lanes: Sequence[int]) -> str:
    """Such as "SIMD lane 5" or "SIMD lanes [0-7 11]"."""
    if len(lanes) == 1:
        return f"SIMD lane {lanes[0]}"
    runs = [[lane for _, lane in run] for _, run in itertools.groupby(enumerate(lanes), lambda at: at[1] - at[0])]
    return f"SIMD lanes [{' '.join(f'{run[0]}-{run[-1]}' if len(run) > 1 else str(run[0]) for run in runs)}]"


def _position(value: gdb.Value) -> str:
    return f"({int(value['x'])}, {int(value['y'])}, {int(value['z'])})"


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

    def follow(self, alone: bool) -> None:
        """Whether other warps should pass breakpoints by."""
        running = int(self["running"]) if alone else 0
        self._inferior.write_memory(address_of(self["followed"]), running.to_bytes(8, sys.byteorder))

    def state_of(self, lane: int) -> str:
        return next((state for state in ("active", "finished") if lane in self.lanes(state)), "inactive")

    def thread_of(self, lane: int) -> str:
        return _position(self["thread_index"][lane])

    @property
    def name(self) -> str:
        return f"block {_position(self['block_index'])}, warp {int(self['warp'])}"

    def describe_focus(self) -> str:
        lane = self.focus
        state = "" if self.state_of(lane) == "active" else f", {self.state_of(lane)}"
        return f"[block {_position(self['block_index'])}, thread {self.thread_of(lane)}, lane {lane}{state}]"
