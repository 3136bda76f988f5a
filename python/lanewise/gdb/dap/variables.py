"""Frames, scopes and variables. The editor knows each by a number, which holds until the program moves."""

import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path

import gdb

from .. import assignments, evaluation, syntax, visits
from ..frames import host_frames, path_of
from ..values import Array, Tuple, take_apart, type_name
from ..warp import Warp, frames, is_kernel_frame, kernel_frame
from .channel import Message

_MOST_CHILDREN = 1000
_MOST_HOST_FRAMES = 200
_PREVIEW_ELEMENTS = 32
_POINTEE = "*"
_RECORDS = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)


@dataclasses.dataclass(frozen=True)
class Place:
    warp: int | None  # None is the host's thread that has stopped.
    level: int | None  # Among its frames. None is one that launched the kernel.
    lane: int | None = None  # Absent for the lane in focus.


@dataclasses.dataclass(frozen=True)
class _Child:
    place: Place
    text: str  # An expression that gives it.


@dataclasses.dataclass(frozen=True)
class _Parent:
    """A scope, which has no `text`, or a value with parts. With `is_spread`, its parts are its values in each lane."""

    place: Place
    text: str = ""
    is_spread: bool = False


def _kernel_frames() -> list[gdb.Frame]:
    return list(filter(is_kernel_frame, frames()))


def is_in_host_cpp() -> bool:
    return syntax.is_executable and gdb.selected_thread() is not None and kernel_frame() is None


def _host_frames() -> list[gdb.Frame]:
    """Those that have lines."""
    return [frame for frame in itertools.islice(frames(), _MOST_HOST_FRAMES) if frame.find_sal().symtab]


def _preview(value: gdb.Value | gdb.GdbError) -> str:
    if isinstance(value, gdb.GdbError):
        return f"<error: {value}>"
    try:
        return value.format_string(max_elements=_PREVIEW_ELEMENTS)
    except gdb.error as error:
        return f"<error: {error}>"


def _members(shown: gdb.Type) -> Iterator[str]:
    for field in shown.strip_typedefs().fields():
        if field.type is not None and (field.is_base_class or not field.name):
            yield from _members(field.type) if field.type.strip_typedefs().code in _RECORDS else ()
        elif field.name and not field.artificial:
            yield field.name


def _fields(value: gdb.Value) -> list[str]:
    shown = (value.referenced_value() if value.type.code == gdb.TYPE_CODE_REF else value).type.strip_typedefs()
    if shown.code == gdb.TYPE_CODE_PTR:
        return [_POINTEE] * (shown.target().strip_typedefs().code not in (gdb.TYPE_CODE_VOID, gdb.TYPE_CODE_FUNC))
    return list(_members(shown)) if shown.code in _RECORDS else []


def _count_items(value: gdb.Value) -> int:
    whole = take_apart(value)
    if isinstance(whole, Array):
        return whole.shape[0]
    if isinstance(whole, Tuple):
        return len(whole.items)
    return value.type.range()[1] + 1 if value.type.code == gdb.TYPE_CODE_ARRAY else 0


class Variables:
    def __init__(self) -> None:
        self._things: dict[int, Place | _Parent] = {}
        self._numbers = itertools.count(1)
        self._focus: dict[int, int] = {}  # For each warp that has been looked at.
        self._chosen: int | None = 0  # The warp for an expression that comes with no frame.

    def forget(self) -> None:
        self._things.clear()
        self._focus.clear()

    def note_focus(self) -> None:
        if is_in_host_cpp():
            self._chosen = None
        elif kernel_frame():
            warp = Warp()
            self._chosen = warp.number
            self._focus[warp.number] = warp.focus

    def _number(self, thing: Place | _Parent) -> int:
        self._things[number := next(self._numbers)] = thing
        return number

    def _thing(self, number: int) -> Place | _Parent:
        if number not in self._things:
            raise gdb.GdbError(f"Nothing has the number {number}. The program has moved since, or it never had.")
        return self._things[number]

    def frame(self, number: int | None) -> Place:
        place = Place(self._chosen, 0) if number is None else self._thing(number)
        if not isinstance(place, Place):
            raise gdb.GdbError(f"{number} is no frame.")
        return place

    def select(self, place: Place) -> None:
        if place.level is None:
            advice = "Stop in host code" if syntax.is_executable else "Use pdb"
            raise gdb.GdbError(f"The host's variables cannot be seen here. {advice} for those.")
        if place.warp is None:
            (_host_frames() or [gdb.newest_frame()])[place.level].select()
            return
        if Warp.stopped().number != place.warp:
            visits.visit(place.warp)
        warp = Warp()
        warp.focus = self._focus.setdefault(place.warp, warp.focus) if place.lane is None else place.lane
        _kernel_frames()[place.level].select()

    def stack(self, warp: int) -> Iterator[Message]:
        self.select(Place(warp, 0))
        for level, frame in enumerate(_kernel_frames()):
            line, name = frame.find_sal(), frame.name() or ""
            name = name if syntax.is_cpp(line.symtab) else name.rpartition("::")[2]
            yield self._stack_frame(Place(warp, level), name, path_of(line), line.line)
        for host in host_frames():
            yield self._stack_frame(Place(warp, None), *host) | {"presentationHint": "subtle"}

    def host_stack(self) -> Iterator[Message]:
        for level, frame in enumerate(_host_frames() if is_in_host_cpp() else []):
            line = frame.find_sal()
            yield self._stack_frame(Place(None, level), frame.name() or "", path_of(line), line.line)

    def _stack_frame(self, place: Place, name: str, path: str, line: int) -> Message:
        return {
            "id": self._number(place),
            "name": name,
            "source": {"name": Path(path).name, "path": path},
            "line": line,
        }

    def scopes(self, place: Place) -> list[Message]:
        if place.level is None:
            return []
        own = {"name": "Locals", "presentationHint": "locals", "variablesReference": self._number(_Parent(place))}
        lanes = {"name": "Lanes", "variablesReference": self._number(_Parent(place, is_spread=True))}
        return [scope | {"expensive": False} for scope in ([own] if place.warp is None else [own, lanes])]

    def _parent(self, number: int) -> _Parent:
        parent = self._thing(number)
        if not isinstance(parent, _Parent):
            raise gdb.GdbError(f"{number} has no variables.")
        self.select(parent.place)
        return parent

    @staticmethod
    def _names(parent: _Parent, indices: range) -> list[str]:
        if not parent.text:
            symbols = sorted(
                evaluation.variables_of(gdb.selected_frame()).values(), key=lambda each: not each.is_argument
            )
            positions = [] if parent.place.warp is None else ["threadIdx", *["blockIdx"] * (not parent.is_spread)]
            return [*(symbol.name for symbol in symbols), *positions]
        if parent.is_spread:
            warp = Warp()
            states = {lane: warp.state_of(lane) for lane in warp.lanes("threads")}
            return [f"lane {lane}" + f" ({state})" * (state != "active") for lane, state in states.items()]
        value = evaluation.evaluate(parent.text)
        whole = take_apart(value)
        if isinstance(whole, Tuple) and whole.names:
            return whole.names
        if isinstance(whole, gdb.Value) and (fields := _fields(whole)):
            return fields
        return [f"[{k}]" for k in range(_count_items(value))[indices.start : indices.stop]]

    @staticmethod
    def _child(parent: _Parent, name: str) -> _Child:
        if not parent.text:
            return _Child(parent.place, name)
        if parent.is_spread:
            return _Child(dataclasses.replace(parent.place, lane=int(name.split()[1])), parent.text)
        if name == _POINTEE:
            return _Child(parent.place, f"(*{parent.text})")
        return _Child(parent.place, parent.text + (name if name.startswith("[") else f".{name}"))

    def children(self, number: int, start: int, count: int) -> Iterator[Message]:
        parent = self._parent(number)
        for name in self._names(parent, range(start, start + (count or _MOST_CHILDREN))):
            child = self._child(parent, name)
            if parent.is_spread and not parent.text:
                yield {"name": name, **self._describe_in_lanes(child)}
                continue
            if child.place != parent.place:
                self.select(child.place)
            value = evaluation.attempt(evaluation.evaluate, child.text)
            yield {
                "name": name,
                **self._describe(child, value),
                **({} if child.place.lane is not None else {"evaluateName": child.text}),
            }

    def _describe_in_lanes(self, child: _Child) -> Message:
        warp = Warp()
        with warp.visit(warp.lanes("threads")) as lanes:
            texts = [_preview(evaluation.attempt(evaluation.evaluate, child.text)) for _ in lanes]
        summary = texts[0] if len(set(texts)) == 1 else f"[{', '.join(texts)}]"
        return {"value": summary, "variablesReference": self._number(_Parent(child.place, child.text, True))}

    def _describe(self, child: _Child, value: gdb.Value | gdb.GdbError) -> Message:
        described: Message = {"value": _preview(value), "variablesReference": 0}
        if isinstance(value, gdb.Value):
            whole = take_apart(value)
            described["type"] = type_name(value)
            if isinstance(whole, Array):
                described["indexedVariables"] = min(whole.shape[0], 2**31 - 1)
            if _count_items(value) or (isinstance(whole, gdb.Value) and _fields(whole)):
                described["variablesReference"] = self._number(_Parent(child.place, child.text))
        return described

    def evaluate(self, place: Place, text: str, may_assign: bool) -> Message:
        self.select(place)
        value = assignments.assign_or_evaluate(text) if may_assign else evaluation.evaluate(text)
        return self._describe(_Child(place, f"({assignments.target_of(text)})"), value)

    def assign(self, place: Place, target: str, text: str) -> Message:
        return self.evaluate(place, f"{target} = {text}", True)

    def assign_child(self, number: int, name: str, text: str) -> Message:
        parent = self._parent(number)
        if parent.is_spread and not parent.text:
            raise gdb.GdbError("Open the variable, and change it in one lane.")
        child = self._child(parent, name)
        return self.assign(child.place, child.text, text)
