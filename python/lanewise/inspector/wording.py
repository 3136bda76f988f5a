"""A profile in words."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

from lanewise._core import printable
from lanewise.inspector.records import Access, Advice, Branch, KernelRuns, Line

if TYPE_CHECKING:
    from lanewise.inspector.profile import Profile

_STYLES = {"plain": "", "bad": "red", "help": "green", "heading": "bold", "place": "blue"}
_MANY_UPDATES = 32


class Note(NamedTuple):
    text: str
    tone: Literal["plain", "bad", "help", "heading", "place"] = "plain"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    unit, size = next((pair for pair in (("s", 1), ("ms", 1e-3), ("us", 1e-6)) if seconds >= pair[1]), ("ns", 1e-9))
    return f"{seconds / size:.2f} {unit}"


def saving(advice: Advice) -> str:
    effect = f"; {advice.kernel} about {advice.speedup:.1f}x as fast on a full GPU" if advice.speedup >= 1.05 else ""
    return f"{advice.before:,} -> {advice.after:,} {advice.unit}{effect}"


def difference(advice: Advice) -> list[Note]:
    """The edits, without the indentation that they share."""
    texts = [line for edit in advice.edits for line in (edit.old, *edit.new.split("\n")) if line.strip()]
    margin = min((len(text) - len(text.lstrip()) for text in texts), default=0)
    width = len(str(max((edit.line for edit in advice.edits), default=0)))
    notes = []
    for edit in advice.edits:
        number, new = f"{edit.line:{width}}", edit.new.split("\n")
        if edit.old not in new:
            notes.append(Note(f"{number} - {edit.old[margin:]}", "bad"))
        for text in new:
            notes.append(
                Note(f"{number}   {text[margin:]}") if text == edit.old else Note(f"{number} + {text[margin:]}", "help")
            )
    return notes


def verdict(profile: Profile) -> list[Note]:
    if not profile.kernels:
        return [Note("no kernel was launched")]
    advice = profile.advice
    outcome = f"{counted(len(advice), 'change')} worth making" if advice else "nothing stands out"
    notes = [Note(f"Verdict for the {profile.gpu}: {outcome}", "heading")]
    if profile.problems:
        notes.append(Note("Some threads went wrong, so work is missing from these counts.", "bad"))
    for rank, change in enumerate(advice, 1):
        notes += [
            Note(""),
            Note(f"{rank}. {change.file}:{change.line} [{change.kind}]", "place"),
            Note(f"   {change.text}"),
        ]
        if not is_quoted(change):
            notes += [Note(f"   {note.text}", note.tone) for note in difference(change)]
    return notes


def is_quoted(advice: Advice) -> bool:
    """Whether the edit is short enough to be part of the text."""
    return len(advice.edits) == 1 and "\n" not in advice.edits[0].new


def kernel_heading(kernel: KernelRuns) -> str:
    sample = f" (sampled: counts are of {kernel.blocks_counted:,} of them)" * (kernel.blocks_counted < kernel.blocks)
    return f"{kernel.name}: {counted(kernel.launches, 'launch', 'launches')}, {counted(kernel.blocks, 'block')}{sample}"


def kernel_facts(kernel: KernelRuns) -> list[tuple[str, str]]:
    registers = f"{kernel.registers} registers a thread" if kernel.registers else "registers unknown without NVRTC"
    limit = f", limited by {kernel.occupancy_limit}" if kernel.occupancy_limit else ""
    grid = f"is {kernel.waves:.1f} GPUs' worth" if kernel.waves >= 1 else f"fills {kernel.waves:.1%} of the GPU"
    density = f" ({kernel.flops / kernel.bytes:.2f} a byte)" if kernel.bytes else ""
    return [
        ("launch", f"{kernel.launch}, {kernel.shared_bytes:,} bytes of shared memory a block, {registers}"),
        ("occupancy", f"{kernel.occupancy:.0%}{limit}; the grid {grid}"),
        (
            "lanes",
            f"{kernel.active:.0%} active on average; {kernel.past_block:.0%} idle in partial warps, "
            f"{kernel.unused:.0%} in threads that use no memory",
        ),
        (
            "roofline",
            f"{kernel.bytes:,} bytes and {kernel.flops:,} flops{density} need {duration(kernel.roofline_seconds)}",
        ),
        ("estimate", f"{duration(kernel.seconds)}, limited by {kernel.limit}"),
    ]


def access_notes(access: Access) -> list[Note]:
    is_ideal, is_contended = access.cost == access.ideal, access.contention >= _MANY_UPDATES
    costs = f"{counted(access.requests, 'request')}, {counted(access.cost - access.waits, access.unit[:-1])}"
    if access.waits:
        costs += f" and {counted(access.waits, 'wait')} behind other lanes"
    if not is_ideal:
        costs += f" ({access.ratio:.1f}x the ideal {access.ideal:,})"
    elif not is_contended:
        costs += " (ideal)"
    if is_contended:
        costs += f"; contended: up to {access.contention:,} updates of one element"
    notes = [
        Note(f"{access.space} {access.kind} {access.text}: {access.pattern}; {costs}", "plain" if is_ideal else "bad")
    ]
    for remedy in access.remedies:
        scope = "" if remedy.requests == access.requests else f" on {remedy.requests:,} of the requests"
        outcome = f"simulated{scope}: {remedy.before:,} -> {remedy.after:,} {access.unit}"
        notes.append(Note(f"help: {remedy.text} ({outcome})", "help"))
    if access.cost - access.waits > access.ideal and not access.remedies:
        notes.append(Note(f"no rearrangement of `{access.array}` that was simulated helps"))
    return notes


def _branch_note(branch: Branch) -> Note:
    if branch.active is None:
        return Note(f"branch: never taken in {counted(branch.visits, 'visit')}")
    text = f"branch: {branch.active:.0%} of lanes active in the body"
    if branch.divergent:
        text += f"; warps diverge in {branch.divergent:,} of {counted(branch.visits, 'visit')}"
    return Note(text, "bad" if branch.active < 0.75 else "plain")


def remarks(line: Line) -> list[Note]:
    """The notes that are not about an access."""
    notes = [Note(f"warning: {problem.text}; `lanewise check` tells more", "bad") for problem in line.problems]
    notes += map(_branch_note, line.branches)
    if line.float64:
        notes.append(Note("float64 arithmetic in a kernel whose arrays are narrower", "bad"))
    return notes + [Note(f"help: {advice.text}", "help") for advice in line.advice]


def report(profile: Profile) -> list[Note]:
    notes = verdict(profile)
    for kernel in profile.kernels:
        notes += [Note(""), Note(kernel_heading(kernel), "heading")]
        notes += [Note(f"  {name:<10} {text}") for name, text in kernel_facts(kernel)]
    for line in profile.lines():
        notes += [
            Note(""),
            Note(f"{line.file}:{line.number}", "place"),
            Note(f"{line.number} | {line.text.strip()}", "heading"),
        ]
        said = [note for access in line.accesses for note in access_notes(access)] + remarks(line)
        notes += [Note(f"{' ' * len(str(line.number))} = {note.text}", note.tone) for note in said]
    return [Note(printable(note.text), note.tone) for note in notes]


def show(notes: list[Note]) -> None:
    from rich.console import Console
    from rich.text import Text

    lines = (Text(printable(note.text), _STYLES[note.tone]) for note in notes)
    Console(soft_wrap=True, force_jupyter=False).print(Text("\n").join(lines))
