"""`watch`, with Python's expressions in a kernel.

The processor watches an element. The program watches any other expression, and gdb is given a decoy, so that the
watchpoint has a number and can be listed, disabled and deleted.
"""

import ast
import contextlib
import re
from collections.abc import Iterator
from typing import Any

import gdb

from . import conditions, evaluation, syntax
from .settings import quietly, setting
from .syntax import NotPython
from .values import Array, Tuple, contents, show, take_apart
from .warp import Warp, address_of, identify, kernel_frame, number_in

_TYPES = (gdb.BP_WATCHPOINT, gdb.BP_HARDWARE_WATCHPOINT, gdb.BP_READ_WATCHPOINT, gdb.BP_ACCESS_WATCHPOINT)

# While the launch is played again, the processor's watchpoints are off but still count as enabled.
are_suspended = False


def is_watchpoint(point: gdb.Breakpoint) -> bool:
    return point.type in _TYPES


def element(text: str) -> gdb.Value:
    """A number or a record that lies in memory."""
    value = evaluation.evaluate(text)
    if isinstance(take_apart(value), Array | Tuple):
        raise gdb.GdbError(f"`{text}` is more than one element. Index every axis.")
    if value.type.code == gdb.TYPE_CODE_REF:
        value = value.referenced_value()
    if value.address is None:
        raise gdb.GdbError(f"`{text}` is computed, and has no place in memory.")
    return value


class Watchpoint(gdb.Breakpoint):
    """One that was made in a kernel."""

    def __init__(self, text: str, address: int, size: int) -> None:
        self.text, self.place = text, {"address": address, "size": size}
        self.is_cpp = syntax.is_in_cpp()
        super().__init__(
            f"*(char (*)[{size}]) ({conditions.quote(text)}, {address:#x})", gdb.BP_WATCHPOINT, gdb.WP_WRITE
        )

    @property
    def title(self) -> str:
        return f"Hardware watchpoint {self.number}: {self.text}"

    def for_program(self) -> dict[str, Any]:
        condition = conditions.for_program(condition_of(self), self.is_cpp)
        return {"number": self.number, "condition": condition, **self.place}

    def show_value(self, described: Any) -> str:
        raise NotImplementedError


class OnElement(Watchpoint):
    def __init__(self, text: str, value: gdb.Value) -> None:
        self.value_type = value.type
        super().__init__(text, address_of(value), value.type.sizeof)
        self.old = self.new = self._read()

    def _read(self) -> str:
        return contents(self.place["address"], self.place["size"]).hex()

    def look(self) -> None:
        with contextlib.suppress(gdb.MemoryError):
            if (now := self._read()) != self.new:
                self.old, self.new = self.new, now

    def show_value(self, described: Any) -> str:
        return show(gdb.Value(bytes.fromhex(described), self.value_type))


class OnExpression(Watchpoint):
    def __init__(self, text: str, source: str, frame: gdb.Frame) -> None:
        warp = Warp()
        block = number_in(warp.position("grid_size"), warp.position("block_index"))
        self.launch = int(warp["launch"])
        self.subject = {
            "expression": source,
            "launch": self.launch,
            "block": block,
            "lane": warp.focus,
            **identify(frame),
        }
        decoys = warp["decoys"]
        super().__init__(text, address_of(decoys) + len(gdb.breakpoints()) % decoys.type.sizeof, 1)

    @property
    def title(self) -> str:
        return f"Watchpoint {self.number}: {self.text}"

    def for_program(self) -> dict[str, Any]:
        return super().for_program() | self.subject

    def show_value(self, described: Any) -> str:
        value = evaluation.attempt(evaluation.decode, described)
        return show(value) if isinstance(value, gdb.Value) else f"<error: {value}>"


def ours() -> list[Watchpoint]:
    return [point for point in gdb.breakpoints() if isinstance(point, Watchpoint)]


def look_at_elements() -> None:
    for point in ours():
        if isinstance(point, OnElement):
            point.look()


def delete_stale() -> None:
    warp = Warp.loaded()
    for point in ours():
        if isinstance(point, OnExpression) and (warp is None or point.launch != int(warp["launch"])):
            gdb.write(f"Watchpoint {point.number} deleted because its launch has ended.\n")
            point.delete()


@contextlib.contextmanager
def suspended() -> Iterator[None]:
    global are_suspended
    enabled = [point for point in gdb.breakpoints() if is_watchpoint(point) and point.enabled]
    are_suspended = True
    try:
        for point in enabled:
            point.enabled = False
        yield
    finally:
        for point in filter(gdb.Breakpoint.is_valid, enabled):
            point.enabled = True
        are_suspended = False
        look_at_elements()


_WRAPPED = re.compile(r"\$_in_writer\((.*)\)")


def condition_of(point: gdb.Breakpoint) -> str:
    return conditions.unwrap(_WRAPPED.sub(r"$_any_lane(\1)", point.condition or ""))


def set_condition(point: gdb.Breakpoint, text: str) -> None:
    is_wrapped = text and isinstance(point, Watchpoint)
    point.condition = f"$_in_writer({conditions.quote(text)})" if is_wrapped else text or None


class _InWriter(gdb.Function):
    """The condition of a watchpoint.
    Usage: $_in_writer("CONDITION")

    In a kernel this is false: the program tests the condition in the lane that wrote, and stops itself."""

    def __init__(self) -> None:
        super().__init__("_in_writer")

    def invoke(self, *arguments: gdb.Value) -> bool:
        look_at_elements()
        text = arguments[0].string()
        if kernel_frame() and conditions.for_program(text, syntax.is_in_cpp()):
            return False
        with setting("may-call-functions", "off"):
            return bool(evaluation.evaluate(text))


def _is_fixed_element(tree: ast.expr) -> bool:
    """Such as `a[3, 4]`, which is the same place in every thread."""
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    return isinstance(tree, ast.Subscript) and len(names) == 1 and isinstance(tree.value, ast.Name | ast.Subscript)


def _create(text: str, is_location: bool) -> gdb.Breakpoint:
    if is_location:
        return OnElement(f"-location {text}", element(text))
    try:
        parsed = evaluation.as_python(text)
    except NotPython:
        return gdb.Breakpoint(syntax.for_gdb(text), gdb.BP_WATCHPOINT, gdb.WP_WRITE)
    value = evaluation.evaluate(text)
    if isinstance(take_apart(value), Array):
        raise gdb.GdbError(f"`{text}` is more than one element. Index every axis.")
    if _is_fixed_element(parsed.tree) and value.address is not None:
        owner = take_apart(evaluation.evaluate(next(n.id for n in ast.walk(parsed.tree) if isinstance(n, ast.Name))))
        if isinstance(owner, Array):
            return OnElement(text, value)
    return OnExpression(text, parsed.source(), gdb.selected_frame())


class _Watch(gdb.Command):
    """Set a watchpoint for EXPRESSION.
    Usage: watch [-location] EXPRESSION [if CONDITION]

    The program stops whenever the value changes. In a kernel both are Python, and the variables are those of the
    thread in focus. With -location, the element that it names now is watched, whichever thread writes it."""

    def __init__(self) -> None:
        super().__init__("watch", gdb.COMMAND_BREAKPOINTS, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        option = re.match(r"-(l|location)\s+", argument)
        text, condition = syntax.split_condition(argument[option.end() if option else 0 :])
        if not text:
            raise gdb.GdbError("Argument required (expression to compute).")
        point = quietly(lambda: _create(text, option is not None))
        if condition:
            set_condition(point, condition)
        kind = "Hardware watchpoint" if point.type == gdb.BP_HARDWARE_WATCHPOINT else "Watchpoint"
        gdb.write(f"{point.title if isinstance(point, Watchpoint) else f'{kind} {point.number}: {text}'}\n")


def install() -> None:
    _Watch()
    _InWriter()
