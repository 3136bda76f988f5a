"""The commands that look at the whole block."""

import contextlib

import gdb

from . import evaluation, expressions, syntax, visits
from .frames import describe_location, describe_place
from .lanes import number_from
from .syntax import NotPython
from .values import align, show
from .warp import SIZE, Status, Warp, frames, is_kernel_frame, kernel_frame, name_runs, number_in, position_in

_WAITS = {
    Status.UNSTARTED: "not started",
    Status.RUNNING: "running",
    Status.AT_GRID_BARRIER: "waits at a grid barrier for the other blocks",
    Status.GIVING_WAY: "waits for other threads to move",
    Status.PAUSED: "waits for other blocks to move",
    Status.RELEASED: "ready, after its wait",
    Status.FINISHED: "finished",
}


def states() -> list[str]:
    """What each warp of the block is doing."""
    warp = Warp()
    statuses = [Status(visits.record_of(number)["status"]) for number in range(warp.count)]
    running = visits.record_of(visits.running_warp())
    if not running["active"] and running["finished"] == running["threads"]:
        statuses[visits.running_warp()] = Status.FINISHED
    late = [k for k, status in enumerate(statuses) if status in (Status.UNSTARTED, Status.RUNNING, Status.RELEASED)]
    at_barrier = f"waits at a barrier for warp{'s' * (len(late) > 1)} {name_runs(late)}" if late else "at a barrier"
    return [_WAITS.get(status, at_barrier) for status in statuses]


def _place_of(number: int) -> str:
    record = visits.record_of(number)
    if record["status"] in (Status.UNSTARTED, Status.FINISHED):
        return "-"
    frame = kernel_frame() if number == Warp().number else None
    place = frame.find_sal() if frame else gdb.find_pc_line(record["pc"])
    return describe_place(place) if place.symtab else "-"


class _Info(gdb.Command):
    """List the warps of the block: where each is, and what it waits for.
    Usage: info warps"""

    def __init__(self) -> None:
        super().__init__("info warps", gdb.COMMAND_STATUS, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        warp = Warp.stopped()
        size = warp.position("block_size")
        rows = [["Warp", "First thread", "Line", "State"]]
        rows += [[str(k), str(position_in(size, k * SIZE)), _place_of(k), state] for k, state in enumerate(states())]
        widths = [max(map(len, column)) for column in zip(*rows)]
        gdb.write(f"Warps of block {warp.position('block_index')}:\n")
        for number, row in enumerate(rows, -1):
            cells = "  ".join(map(str.ljust, row, widths)).rstrip()
            gdb.write(f"{'*' if number == warp.number else ' '} {cells}\n")


def _say_where() -> None:
    frame = kernel_frame()
    assert frame is not None
    gdb.write(f"{describe_location(frame)}\n{Warp().describe_focus()}\n")


class _Warp(gdb.Command):
    """Move the focus to a warp of the block, or show where it is.
    Usage: warp [N]

    Variables, the backtrace and stepping are then that warp's."""

    def __init__(self) -> None:
        super().__init__("warp", gdb.COMMAND_RUNNING)

    def invoke(self, argument: str, from_tty: bool) -> None:
        Warp.stopped()
        if argument:
            visits.visit(number_from(argument, "a warp's number"))
        gdb.write(f"Warp {Warp().number}, ")
        _say_where()


class _Focus(gdb.Command):
    """Move the focus to a thread of the block, or show where it is.
    Usage: focus [X[,Y[,Z]]]

    "tui focus" is gdb's own command for windows."""

    def __init__(self) -> None:
        super().__init__("focus", gdb.COMMAND_RUNNING)

    def invoke(self, argument: str, from_tty: bool) -> None:
        warp = Warp.stopped()
        if argument:
            size = warp.position("block_size")
            parts = [number_from(part, "a thread, as in `focus 3,1`") for part in _parts_of(argument)]
            x, y, z, *more = *parts, 0, 0
            if len(parts) > 3 or not all(0 <= at < extent for at, extent in zip((x, y, z), size)):
                raise gdb.GdbError(
                    f"There is no thread {tuple(parts) if more[1:] else (x, y, z)} in a block of {size}."
                )
            number, lane = divmod(number_in(size, (x, y, z)), SIZE)
            visits.visit(number)
            warp.focus = lane
        _say_where()


def _parts_of(argument: str) -> list[str]:
    text = argument[1:-1] if argument[0] + argument[-1] == "()" else argument
    parts = []
    while halves := syntax.split(text.replace(", ", ","), ","):
        parts.append(halves[0])
        text = halves[1]
    return [*parts, text]


def _in_every_warp(text: str) -> list[evaluation.Outcome | None]:
    """By gdb, in each warp's innermost frame of the selected function."""
    warp, selected = Warp(), gdb.selected_frame()
    home, focus, function, level = warp.number, warp.focus, selected.name(), selected.level()
    values: list[evaluation.Outcome | None] = []
    try:
        for number in range(warp.count):
            lanes = range(min(SIZE, warp.thread_count - number * SIZE))
            frame = None
            with contextlib.suppress(gdb.GdbError):
                visits.visit(number)
                frame = next((each for each in frames() if is_kernel_frame(each) and each.name() == function), None)
            if frame is not None:
                frame.select()
            values += evaluation.in_lanes(text, lanes) if frame is not None else [None] * len(lanes)
    finally:
        visits.visit(home)
        warp.focus = focus
        next(each for each in frames() if each.level() == level).select()
    return values


class _PrintBlock(gdb.Command):
    """Print an expression for every thread of the block, as a grid.
    Usage: print-block [/FMT] EXP

    A block with one axis has a row for each 16 threads, and any other a row for each y. A dash stands for a thread that
    is not in this function, or has not started and so has not assigned the variables."""

    _ROW = 16

    def __init__(self) -> None:
        super().__init__("print-block", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        width, height, depth = Warp.stopped().position("block_size")
        letter, text = expressions.split_format(argument)
        if not text:
            raise gdb.GdbError("Expected an expression, as in: print-block tile[y, x]")
        try:
            found = _in_every_warp(text) if syntax.is_in_cpp() else evaluation.ask(syntax.parse(text).source(), None)
            values = evaluation.unless_all_failed(found)
        except NotPython as reason:
            raise gdb.GdbError(f"The expression is not Python: {reason}") from None
        cells = [show(each, letter) if isinstance(each, gdb.Value) else "-" if each is None else "?" for each in values]
        if height * depth == 1:
            step = min(width, self._ROW)
            rows = [["", *(f"+{x}" for x in range(step))]]
            rows += [[f"x={x}:", *cells[x : x + step]] for x in range(0, width, step)]
        else:
            rows = [["", *(f"x={x}" for x in range(width))]]
            for row in range(height * depth):
                label = f"z={row // height} " * (depth > 1) + f"y={row % height}:"
                rows.append([label, *cells[row * width : (row + 1) * width]])
        gdb.write("".join(f"{' '.join(row)}\n" for row in align(rows)))
        for number, error in enumerate(values):
            if isinstance(error, gdb.GdbError):
                gdb.write(f"? in thread {position_in((width, height, depth), number)}: {error}\n")
                break


def install() -> None:
    for command in (_Info, _Warp, _Focus, _PrintBlock):
        command()
