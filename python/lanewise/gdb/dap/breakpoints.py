"""The editor's breakpoints. It sends all of a file's at once, whenever one changes."""

import ast
import contextlib
from pathlib import Path

import gdb

from .. import breakpoints, syntax
from ..settings import quietly
from .channel import Channel, Message


def _problem_with(path: str, line: int) -> str | None:
    """A kernel has no code until its first launch, so this is all that can be said beforehand."""
    if syntax.names_cpp(path):
        return None if Path(path).is_file() else "There is no such file."
    try:
        tree = ast.parse(Path(path).read_bytes())
    except (OSError, SyntaxError, ValueError) as error:
        return f"The file cannot be read as Python: {error}"
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            if first <= line <= (node.end_lineno or 0):
                return None
    return "lanewise stops only in kernels, and this line is in no function."


class Breakpoints:
    def __init__(self, channel: Channel) -> None:
        self.first_line = 1  # The number that the editor gives it.
        self._channel = channel
        self._groups: dict[str | None, list[gdb.Breakpoint]] = {}  # By file. Those on functions have none.
        self._lines: dict[int, int] = {}  # Where the editor shows each.
        gdb.events.breakpoint_modified.connect(self._follow)

    def _clear(self, group: str | None) -> None:
        for point in self._groups.pop(group, []):
            point.delete()

    def _add(self, group: str | None, wanted: Message, **location: str | int) -> Message:
        try:
            point = quietly(lambda: gdb.Breakpoint(**location))  # type: ignore[call-overload]
        except gdb.GdbError as error:
            return {"verified": False, "message": str(error)}
        self._groups.setdefault(group, []).append(point)
        if condition := (wanted.get("condition") or "").strip():
            breakpoints.set_condition(point, condition)
        return {"id": point.number, "verified": True}

    def set_in_file(self, path: str, wanted: list[Message]) -> list[Message]:
        self._clear(path)
        made = []
        for each in wanted:
            line = each["line"] + 1 - self.first_line
            if problem := _problem_with(path, line):
                made.append({"verified": False, "message": problem, "line": each["line"]})
                continue
            answer = self._add(path, each, source=path, line=line)
            if "id" in answer:
                line = self._lines[answer["id"]] = self._line_of(self._groups[path][-1]) or line
            made.append(answer | {"line": line - 1 + self.first_line})
        return made

    def set_on_functions(self, wanted: list[Message]) -> list[Message]:
        self._clear(None)
        return [self._add(None, each, spec=each["name"]) for each in wanted]

    @staticmethod
    def _line_of(point: gdb.Breakpoint) -> int | None:
        with contextlib.suppress(UnicodeDecodeError):
            return next((place.source[1] for place in point.locations if place.enabled and place.source), None)
        return None

    def _follow(self, point: gdb.Breakpoint) -> None:
        """gdb moves a breakpoint on to the next line that has code."""
        if point.number in self._lines and (line := self._line_of(point)) and line != self._lines[point.number]:
            self._lines[point.number] = line
            moved = {"id": point.number, "verified": True, "line": line - 1 + self.first_line}
            self._channel.event("breakpoint", reason="changed", breakpoint=moved)
