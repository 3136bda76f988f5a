"""`set var`, and telling the program of each change, so that it is made again when the launch is replayed."""

import ast
import contextlib
import re
from collections.abc import Iterator

import gdb

from . import evaluation, syntax
from .syntax import NotPython
from .values import Array, Tuple, contents, name_of, take_apart
from .warp import Warp, address_of, is_on_stack, kernel_frame, selected_kernel_frame

_UPDATE = re.compile(r"(.*?)\s*(//|\*\*|<<|>>|[-+*/%&|^])?", re.DOTALL)

# The address of what `set var` is writing, and what it held before.
_old = 0, b""


@contextlib.contextmanager
def _changing(place: gdb.Value) -> Iterator[None]:
    global _old
    _old = address_of(place), contents(address_of(place), place.type.sizeof)
    try:
        yield
    finally:
        _old = 0, b""


def _store(place: gdb.Value, value: gdb.Value) -> None:
    with _changing(place):
        gdb.selected_inferior().write_memory(address_of(place), _bytes_of(value))


def _bytes_of(value: gdb.Value) -> bytes:
    raw = value.cast(gdb.lookup_type("unsigned char").array(value.type.sizeof - 1))
    return bytes(int(raw[k]) for k in range(value.type.sizeof))


def _changes(place: gdb.Value, source: str) -> list[tuple[gdb.Value, gdb.Value]]:
    """Each number in `place`, with its new value, which is converted as by a store in a kernel."""
    whole = take_apart(place)
    if isinstance(whole, Tuple):
        if (count := int(evaluation.compute(f"len({source})"))) != len(whole.items):
            raise gdb.GdbError(f"Expected {len(whole.items)} values, and got {count}.")
        return [each for k, item in enumerate(whole.items) for each in _changes(item, f"({source})[{k}]")]
    name = name_of(place.type)
    if isinstance(whole, Array) or not re.fullmatch(r"bool|(u?int|float|complex)\d+", name):
        raise gdb.GdbError("Only numbers can be changed: a variable, an element or a field.")
    if place.address is None:
        raise gdb.GdbError("Left operand of assignment is not an lvalue.")
    return [(place, evaluation.compute(f"__np__.{'bool_' if name == 'bool' else name}({source})"))]


def _is_fixed(parsed: syntax.Parsed, node: ast.expr) -> bool:
    """Whether it is one of the facts about an array, which are only copies."""
    if isinstance(node, ast.Attribute) and node.attr in ("shape", "strides", "size", "ndim", "data"):
        return isinstance(take_apart(evaluation.evaluate(parsed.source(node.value))), Array)
    return (
        isinstance(node, ast.Subscript)
        and isinstance(node.value, ast.Attribute)
        and node.value.attr != "data"
        and _is_fixed(parsed, node.value)
    )


def _changeable(target: str) -> gdb.Value:
    place, warp = evaluation.evaluate(target), Warp()
    if warp.holds(address_of(place)):
        if target.startswith("lanewise_state"):
            raise NotPython
        raise gdb.GdbError("A thread's position cannot be changed.")
    if int(warp["is_behind_checker"]):
        raise gdb.GdbError(
            "The checker has already seen what follows, so nothing can be changed here. Go forward first."
        )
    return place


def _assign_in_cpp(target: str, text: str) -> gdb.Value:
    if re.search(r"\+\+|--|[^=!<>]=[^=]", target):  # It must not be evaluated twice.
        raise NotPython
    place = _changeable(target)
    with _changing(place) if address_of(place) else contextlib.nullcontext():
        return evaluation.by_gdb(f"{target} = ({text})")


def assign(target: str, text: str) -> gdb.Value:
    """Raises `NotPython` if it is gdb's to do."""
    if re.fullmatch(r"\$\w+", target):
        gdb.set_convenience_variable("_assigned", evaluation.evaluate(text))
        return evaluation.by_gdb(f"{target} = $_assigned")
    if syntax.is_in_cpp():
        return _assign_in_cpp(target, text)
    parsed, source = evaluation.as_python(target), evaluation.as_python(text).source()
    place = _changeable(target)
    if _is_fixed(parsed, parsed.tree):
        raise gdb.GdbError("An array's shape cannot be changed.")
    for number, value in _changes(place, source):
        _store(number, value)
    return evaluation.evaluate(target) if place.address is None else place.address.dereference()


def _take_apart_assignment(text: str) -> tuple[str, str] | None:
    """The target and its new value."""
    # The tokens of `<<=` and `>>=` end in those of a comparison.
    parts = syntax.split(re.sub(r"(<<|>>)=", r"\1 =", text), "=")
    update = _UPDATE.fullmatch(parts[0]) if parts else None
    if parts is None or update is None:
        return None
    return update[1], f"{update[1]} {update[2]} ({parts[1]})" if update[2] else parts[1]


def target_of(text: str) -> str:
    """An expression that gives the value of `text` again, and changes nothing."""
    return (_take_apart_assignment(text) or (text,))[0]


def assign_or_evaluate(text: str) -> gdb.Value:
    parts = _take_apart_assignment(text)
    if parts is None or selected_kernel_frame() is None:
        return evaluation.evaluate(text)
    try:
        return assign(*parts)
    except NotPython:
        return evaluation.by_gdb(text)


class _SetVariable(gdb.Command):
    """Evaluate expression EXP and assign result to variable VAR.
    Usage: set variable VAR = EXP

    In a kernel both are Python, and the change is part of the launch's history."""

    def __init__(self) -> None:
        super().__init__("set variable", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        assign_or_evaluate(argument)


def _note_change(event: gdb.MemoryChangedEvent) -> None:
    warp, address = Warp.loaded(), int(event.address)
    if warp is None or evaluation.is_calling or warp.holds(address) or kernel_frame() is None:
        return
    # A replay fills the stack afresh, so what that held does not matter.
    old = _old[1][address - _old[0] :][: event.length] if address >= _old[0] else b""
    if len(old) < event.length:
        old = contents(address, event.length) if is_on_stack(address) else b""
    warp.post(edits=[*warp.read_mail().get("edits", []), {"address": address, "old": old.hex()}])


def install() -> None:
    _SetVariable()
    gdb.events.memory_changed.connect(_note_change)
