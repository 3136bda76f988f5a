"""The checker's results."""

import html
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from lanewise import _core
from lanewise.checker.processes import Watch

Position: TypeAlias = tuple[int, int, int]


class Location(NamedTuple):
    """Columns count characters from 1, and the end is past the last. They are 0 if only the line is known."""

    file: str
    line: int
    column: int
    end_column: int
    function: str


@dataclass(frozen=True)
class Witness:
    """One side of a finding: a thread at a line of a kernel, or the host at a copy."""

    location: Location
    callers: tuple[Location, ...]
    block: Position | None
    thread: Position | None
    label: str


@dataclass(frozen=True)
class Finding:
    """One bug, at one line or pair of lines. The details are those of the first of its `count` occurrences."""

    kind: str
    message: str
    file: str
    line: int
    other_line: int | None
    array: str | None
    index: tuple[int, ...] | None
    block: Position | None
    thread: Position | None
    other_file: str | None
    other_block: Position | None
    other_thread: Position | None
    count: int
    help: str = field(repr=False)
    text: str = field(repr=False)
    witnesses: tuple[Witness, ...] = field(repr=False)

    @property
    def callers(self) -> tuple[Location, ...]:
        """The calls of device functions that led to `line`, innermost first."""
        return self.witnesses[0].callers

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Finding {self.kind} at {_core.printable(self.file)}:{self.line}: {self.message}>"

    def _repr_html_(self) -> str:
        return _as_html(self.text)


def _as_html(text: str) -> str:
    """The colours can be read on a light theme and on a dark one."""
    page = html.escape(text)
    for start, colour in ((r"error\[", "#e5484d"), (r"note\[", "#0090ff"), ("help:", "#30a46c")):
        page = re.sub(f"(?m)^{start}.*", rf'<b style="color: {colour}">\g<0></b>', page)
    return f"<pre>{page}</pre>"


def _witness(fields: dict[str, Any]) -> Witness:
    callers = tuple(Location(*caller) for caller in fields["callers"])
    return Witness(Location(*fields["location"]), callers, fields["block"], fields["thread"], fields["label"])


def _with_count(text: str, count: int) -> str:
    """Other processes may have added to it."""
    return re.sub(r"(?m)^note: this happened \d+ times$", f"note: this happened {count} times", text)


def _finding(fields: dict[str, Any]) -> Finding:
    first = _witness(fields["first"])
    second = _witness(fields["second"]) if fields["second"] else None
    return Finding(
        **{name: fields[name] for name in ("kind", "message", "array", "index", "count", "help")},
        text=_with_count(fields["text"], fields["count"]),
        file=first.location.file,
        line=first.location.line,
        block=first.block,
        thread=first.thread,
        other_file=second.location.file if second else None,
        other_line=second.location.line if second else None,
        other_block=second.block if second else None,
        other_thread=second.thread if second else None,
        witnesses=(first, second) if second else (first,),
    )


def _counted(count: int, singular: str, plural: str) -> str:
    return f"{count or 'no'} {singular if count == 1 else plural}"


class Report:
    """What the checker has found so far."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch

    def _results(self, are_notes: bool, with_own: bool = True) -> list[Finding]:
        found, _ = self._watch.results(with_own=with_own)
        return [_finding(fields) for fields in found if fields["is_note"] == are_notes]

    @property
    def findings(self) -> list[Finding]:
        """The bugs, in the order in which they were found."""
        return self._results(are_notes=False)

    @property
    def notes(self) -> list[Finding]:
        """Harmless remarks, such as that several threads store the same value."""
        return self._results(are_notes=True)

    @property
    def launches(self) -> int:
        """How many were checked."""
        return self._watch.results()[1]

    @property
    def screened(self) -> int:
        """How many of this process's launches passed the screen, and so needed no ordered run."""
        return self._watch.screened

    def summary(self) -> str:
        findings = _counted(len(self.findings), "finding", "findings")
        notes = f" and {_counted(len(self.notes), 'note', 'notes')}" if self.notes else ""
        return f"{findings}{notes} in {_counted(self.launches, 'launch', 'launches')}"

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self.notes + self.findings), self.summary()])

    def __repr__(self) -> str:
        return f"<Report: {self.summary()}>"

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return _as_html(str(self))
