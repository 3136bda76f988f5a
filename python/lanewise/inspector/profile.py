"""The inspector's results."""

from __future__ import annotations

import html
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from lanewise import _core


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    column: int
    text: str


@dataclass(frozen=True)
class Request:
    """What the lanes of one warp asked for. An inactive lane has None."""

    block: int
    warp: int
    width: int  # bytes a lane
    addresses: list[int | None]  # bytes from an aligned place before the array
    elements: list[int | None]  # from the array's first element, in memory order
    cost: int
    ideal: int


@dataclass(frozen=True)
class Remedy:
    """A change to the array, and what the access's requests cost when they were replayed without and with it."""

    kind: Literal["padding", "swizzle", "transposition", "alignment"]
    text: str
    requests: int
    before: int
    after: int


@dataclass(frozen=True)
class Access(Place):
    """One access in the source, summed over all warps that were counted."""

    array: str
    space: Literal["global", "shared"]
    kind: Literal["load", "store", "atomic"]
    requests: int
    sectors: int
    wavefronts: int
    ideal: int
    pattern: str
    worst: Request = field(repr=False)
    remedies: list[Remedy]

    @property
    def cost(self) -> int:
        return self.sectors + self.wavefronts

    @property
    def unit(self) -> str:
        return "sectors" if self.space == "global" else "wavefronts"


@dataclass(frozen=True)
class Branch(Place):
    """An `if` or a loop. `visits` counts the warps that came to it, and `divergent` those whose lanes parted."""

    visits: int
    divergent: int
    active: float | None  # the share of a warp's 32 lanes that run the body, when any does
    active_otherwise: float | None  # the same for the other way


@dataclass(frozen=True)
class KernelRuns:
    name: str
    launches: int
    blocks: int
    blocks_counted: int


class Source(NamedTuple):
    file: str
    function: str
    first_line: int
    lines: list[str]


class Note(NamedTuple):
    text: str
    tone: Literal["plain", "bad", "help"] = "plain"


@dataclass
class Line:
    """All that is known of one line of source."""

    file: str
    number: int
    text: str = ""
    accesses: list[Access] = field(default_factory=list)
    branches: list[Branch] = field(default_factory=list)
    problems: list[Place] = field(default_factory=list)
    float64: bool = False

    @property
    def excess(self) -> int:
        return sum(access.cost - access.ideal for access in self.accesses)

    def remarks(self) -> list[Note]:
        """The notes that are not about an access."""
        notes = [Note(f"warning: {problem.text}; `lanewise check` tells more", "bad") for problem in self.problems]
        notes += map(_branch_note, self.branches)
        if self.float64:
            notes.append(Note("float64 arithmetic in a kernel whose arrays are narrower", "bad"))
            notes.append(Note("help: wrap float literals, and integers that meet floats, in float32()", "help"))
        return notes

    def notes(self) -> list[Note]:
        return [note for access in self.accesses for note in access_notes(access)] + self.remarks()


def shown(path: str) -> str:
    """A file's name may hold bytes that are not text."""
    return _core.printable(path)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def access_notes(access: Access) -> list[Note]:
    is_ideal = access.cost == access.ideal
    verdict = "ideal" if is_ideal else f"{access.cost / access.ideal:.1f}x the ideal {access.ideal:,}"
    costs = f"{counted(access.requests, 'request')}, {counted(access.cost, access.unit[:-1])} ({verdict})"
    notes = [
        Note(f"{access.space} {access.kind} {access.text}: {access.pattern}; {costs}", "plain" if is_ideal else "bad")
    ]
    for remedy in access.remedies:
        scope = "" if remedy.requests == access.requests else f" on {remedy.requests:,} of the requests"
        outcome = f"simulated{scope}: {remedy.before:,} -> {remedy.after:,} {access.unit}"
        notes.append(Note(f"help: {remedy.text} ({outcome})", "help"))
    if not is_ideal and not access.remedies:
        notes.append(Note(f"no rearrangement of `{access.array}` that was simulated helps"))
    return notes


def _branch_note(branch: Branch) -> Note:
    if branch.active is None:
        return Note(f"branch: never taken in {counted(branch.visits, 'visit')}")
    text = f"branch: {branch.active:.0%} of lanes active in the body"
    if branch.divergent:
        text += f"; warps diverge in {branch.divergent:,} of {counted(branch.visits, 'visit')}"
    return Note(text, "bad" if branch.active < 0.75 else "plain")


class Profile:
    """What the launches so far would cost. `print` gives the report."""

    def __init__(self, inspector: _core.Inspector) -> None:
        self._inspector = inspector
        self._final: dict[str, list[Any]] | None = None

    def stop(self) -> None:
        """End the inspection, as leaving its block does."""
        self._inspector.stop()
        self._final = self._final or self._inspector.profile()

    def _part(self, name: str) -> list[Any]:
        return (self._final or self._inspector.profile())[name]

    @property
    def accesses(self) -> list[Access]:
        """The furthest from their ideal first."""
        return [
            Access(
                **fields | {"worst": Request(*fields["worst"]), "remedies": [Remedy(*r) for r in fields["remedies"]]}
            )
            for fields in self._part("accesses")
        ]

    @property
    def branches(self) -> list[Branch]:
        return [Branch(**fields) for fields in self._part("branches")]

    @property
    def float64(self) -> list[Place]:
        """The statements that compute in float64, seemingly by accident."""
        return [Place(**fields) for fields in self._part("float64")]

    @property
    def problems(self) -> list[Place]:
        """Where threads went wrong, so that work is missing from the counts. Each `text` says how."""
        return [Place(**fields) for fields in self._part("problems")]

    @property
    def kernels(self) -> list[KernelRuns]:
        return [KernelRuns(*fields) for fields in self._part("kernels")]

    @property
    def sources(self) -> list[Source]:
        return [Source(*fields) for fields in self._part("sources")]

    @property
    def sampled(self) -> bool:
        return any(kernel.blocks_counted < kernel.blocks for kernel in self.kernels)

    def lines(self) -> list[Line]:
        """The lines that there is something to say about, the worst first."""
        found: defaultdict[tuple[str, int], dict[str, Any]] = defaultdict(dict)
        # A counted loop that all lanes run is not worth a remark.
        branches = [branch for branch in self.branches if branch.active != 1 or not branch.text.startswith("for")]
        for name, places in (("accesses", self.accesses), ("branches", branches), ("problems", self.problems)):
            for place in places:
                found[place.file, place.line].setdefault(name, []).append(place)
        for statement in self.float64:
            found[statement.file, statement.line]["float64"] = True
        texts = {(s.file, number): text for s in self.sources for number, text in enumerate(s.lines, s.first_line)}
        lines = [Line(*key, texts.get(key, ""), **parts) for key, parts in sorted(found.items())]
        return sorted(lines, key=lambda line: (-line.excess, all(note.tone != "bad" for note in line.remarks())))

    def summary(self) -> list[str]:
        """A line for each kernel."""
        return [
            f"{kernel.name}: {counted(kernel.launches, 'launch', 'launches')}, {counted(kernel.blocks, 'block')}"
            + (f" (sampled: counts are of {kernel.blocks_counted:,} of them)" * (kernel.blocks_counted < kernel.blocks))
            for kernel in self.kernels
        ] or ["no kernel was launched"]

    def _report(self) -> list[tuple[str, str]]:
        """Lines of text, each with its style in a terminal."""
        styles = {"plain": "", "bad": "red", "help": "green"}
        report = [(text, "bold") for text in self.summary()]
        for line in self.lines():
            margin = " " * len(str(line.number))
            report += [
                ("", ""),
                (f"{shown(line.file)}:{line.number}", "blue"),
                (f"{line.number} | {line.text.strip()}", "bold"),
            ]
            report += [(f"{margin} = {note.text}", styles[note.tone]) for note in line.notes()]
        return [(_core.printable(text), style) for text, style in report]

    def __str__(self) -> str:
        return "\n".join(text for text, _ in self._report())

    def show(self) -> None:
        """Print the report in colour."""
        from rich.console import Console
        from rich.text import Text

        Console(soft_wrap=True).print(Text("\n").join(Text(text, style) for text, style in self._report()))

    def as_json(self) -> dict[str, Any]:
        names = "kernels", "accesses", "branches", "float64", "problems"
        parts = {name: list(map(asdict, getattr(self, name))) for name in names}
        return {"version": 1, "sampled": self.sampled, **parts}

    def as_html(self) -> str:
        """One page that needs nothing else."""
        from lanewise.inspector.page import render

        return render(self)

    def _repr_html_(self) -> str:
        page = html.escape(self.as_html())
        return f'<iframe sandbox="allow-scripts" width="100%" height="600" srcdoc="{page}"></iframe>'
