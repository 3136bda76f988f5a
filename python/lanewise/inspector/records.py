"""The parts of a profile."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Sizes = tuple[int, int, int]


@dataclass(frozen=True)
class Place:
    """A place in the source. Columns count characters from 1."""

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
    waits: int  # turns that the lanes of atomics waited behind others of their warp
    contention: int  # the most atomic updates of one element in a launch; in shared memory, in a block
    pattern: str
    worst: Request = field(repr=False)
    remedies: list[Remedy]

    @property
    def cost(self) -> int:
        return self.sectors + self.wavefronts + self.waits

    @property
    def ratio(self) -> float:
        return self.cost / self.ideal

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


class Launch(NamedTuple):
    """`kernel[launch]` launches so."""

    grid: Sizes
    block: Sizes

    def __str__(self) -> str:
        axes = max([1] + [axis + 1 for sizes in self for axis, size in enumerate(sizes) if size > 1])
        return f"[{self.grid[0]}, {self.block[0]}]" if axes == 1 else f"[{self.grid[:axes]}, {self.block[:axes]}]"


@dataclass(frozen=True)
class KernelRuns:
    """A kernel's launches together. `launch` is the one whose shape takes most of the time."""

    name: str
    launches: int
    blocks: int
    blocks_counted: int
    file: str
    line: int
    launch: Launch
    shared_bytes: int
    registers: int | None  # None without NVRTC
    occupancy: float  # the share of a multiprocessor's warps that it can fill
    occupancy_limit: Literal["block size", "shared memory", "registers"] | None
    waves: float  # its blocks over those that the GPU holds at once
    past_block: float  # the share of lanes that only fill up a block's last warp
    unused: float  # the share of lanes whose threads use no memory
    active: float  # the share of lanes that take part in an instruction, on average
    bytes: int  # read from the GPU's memory or written to it
    flops: int
    roofline_seconds: float  # what those two need at the GPU's peak rates
    seconds: float  # estimated
    limit: str  # what most of that goes on


@dataclass(frozen=True)
class Edit:
    """A line of source, and the line or lines that take its place."""

    file: str
    line: int
    old: str
    new: str


@dataclass(frozen=True)
class Advice(Place):
    """A change, and what it would save. `before` and `after` count `unit`."""

    kind: str
    kernel: str
    unit: str
    before: int
    after: int
    speedup: float  # of the kernel, estimated for a GPU that it fills
    edits: list[Edit] = field(repr=False)  # empty if the change takes judgement
    launch: Launch | None  # if the launch must change

    def apply(self, source: str) -> str:
        """`source`, the text of the file or cell, with the edits made."""
        lines = source.split("\n")
        for edit in self.edits:
            if edit.file != self.file:
                continue
            if lines[edit.line - 1 : edit.line] not in ([edit.old], [edit.old + "\r"]):
                raise ValueError(f"line {edit.line} is no longer {edit.old.strip()!r}")
            end = lines[edit.line - 1].removeprefix(edit.old)
            lines[edit.line - 1] = edit.new.replace("\n", end + "\n") + end
        return "\n".join(lines)


class Source(NamedTuple):
    file: str
    function: str
    first_line: int
    lines: list[str]
    module: str


@dataclass
class Line:
    """All that is known of one line of source."""

    file: str
    number: int
    text: str = ""
    accesses: list[Access] = field(default_factory=list)
    branches: list[Branch] = field(default_factory=list)
    problems: list[Place] = field(default_factory=list)
    advice: list[Advice] = field(default_factory=list)
    float64: bool = False

    @property
    def excess(self) -> int:
        return sum(access.cost - access.ideal for access in self.accesses)
