"""The HTML report. All of its content is written here, escaped; its script only shows, hides and highlights."""

from __future__ import annotations

import html
import re
from collections import defaultdict
from importlib import resources
from string import Template
from typing import TYPE_CHECKING

from lanewise._core import printable
from lanewise._pictures import colour_of
from lanewise.inspector import wording
from lanewise.inspector.records import Access, Advice, KernelRuns, Line, Source
from lanewise.inspector.wording import Note, access_notes, counted

if TYPE_CHECKING:
    from lanewise.inspector.profile import Profile

_WORD_BYTES = 4
_WORST_LINES = 5


def escape(text: str) -> str:
    return html.escape(printable(text))


def _prose(text: str) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))


def _notes(notes: list[Note]) -> str:
    return "".join(f'<p class="{note.tone}">{_prose(note.text)}</p>' for note in notes)


def _threads(access: Access) -> str:
    """Each lane of the request, with its element."""
    request = access.worst
    return "".join(
        f'<div class="thread idle">T{32 * request.warp + lane}<b>-</b></div>'
        if element is None
        else f'<div class="thread" tabindex="-1" data-lanes="{lane}" style="background:{colour_of(lane)}">'
        f"T{32 * request.warp + lane}<b>{element}</b></div>"
        for lane, element in enumerate(request.elements)
    )


def _memory(access: Access) -> str:
    """The words that the request touches, in rows of 32 banks or of 4 sectors. Rows that it misses are left out."""
    request = access.worst
    lanes_at = defaultdict(list)
    for lane, address in enumerate(request.addresses):
        if address is not None:
            for word in range(address // _WORD_BYTES, (address + request.width - 1) // _WORD_BYTES + 1):
                lanes_at[word].append(lane)

    def cell(word: int) -> str:
        lanes = lanes_at.get(word)
        if not lanes:
            return "<td></td>"
        label = f"{32 * request.warp + lanes[0]}" + "+" * (len(lanes) > 1)
        return f'<td data-lanes="{" ".join(map(str, lanes))}" style="background:{colour_of(lanes[0])}">{label}</td>'

    if access.space == "shared":
        heads = "<th>bank</th>" + "".join(f"<th>{bank}</th>" for bank in range(32))
    else:
        heads = "<th>byte</th>" + "".join(f'<th colspan="8">sector {sector}</th>' for sector in range(4))
    rows = "".join(
        f"<tr><th>{32 * _WORD_BYTES * row}</th>{''.join(map(cell, range(32 * row, 32 * row + 32)))}</tr>"
        for row in sorted({word // 32 for word in lanes_at})
    )
    return f'<table class="memory {access.space}"><tr>{heads}</tr>{rows}</table>'


def _access(access: Access) -> str:
    request = access.worst
    cost = counted(request.cost, access.unit[:-1])
    return (
        f"<article>{_notes(access_notes(access))}"
        f"<h3>Its worst request, by warp {request.warp} of block {request.block}: {cost}, ideally {request.ideal}."
        f" Each thread's element of {escape(access.array)}, then the words in memory:</h3>"
        f'<div class="threads">{_threads(access)}</div>{_memory(access)}</article>'
    )


def _detail(rank: int, line: Line) -> str:
    return (
        f'<section id="line-{rank}" hidden><h2>{escape(line.file)}:{line.number}</h2>'
        f"<pre>{escape(line.text.strip())}</pre>{_notes(wording.remarks(line))}"
        f"{''.join(map(_access, line.accesses))}</section>"
    )


def _row(number: int, text: str, ranked: tuple[int, Line] | None) -> str:
    code = f"<i>{number}</i><code>{escape(text)}</code>"
    if ranked is None:
        return f'<div class="line">{code}</div>'
    rank, line = ranked
    badges = [f"{access.ratio:.1f}x" for access in line.accesses if access.cost > access.ideal]
    badges += [f"{branch.active:.0%}" for branch in line.branches if branch.active and branch.active < 1]
    badges += ["f64"] * line.float64 + ["!"] * bool(line.problems)
    mark = f'<em class="bad">{" ".join(badges)}</em>' if badges else "<em>ok</em>"
    return f'<button class="line" data-shows="line-{rank}">{code}{mark}</button>'


def _listing(source: Source, ranked: dict[tuple[str, int], tuple[int, Line]]) -> str:
    numbered = enumerate(source.lines, source.first_line)
    rows = "".join(_row(number, text, ranked.get((source.file, number))) for number, text in numbered)
    heading = f"<h2>{escape(source.function)} <small>{escape(source.file)}</small></h2>"
    return f'<div class="listing">{heading}{rows}</div>'


def _change(advice: Advice) -> str:
    edits = "".join(f'<span class="{note.tone}">{escape(note.text)}</span>\n' for note in wording.difference(advice))
    return (
        f"<li><b>{escape(advice.kind)}</b> <small>{escape(advice.file)}:{advice.line}</small>"
        f"<p>{_prose(advice.text)}</p>{f'<pre>{edits}</pre>' if edits and not wording.is_quoted(advice) else ''}</li>"
    )


def _verdict(profile: Profile) -> str:
    heading = escape(wording.verdict(profile)[0].text)
    return f'<h2>{heading}</h2><ol id="verdict">{"".join(map(_change, profile.advice))}</ol>'


def _kernel(kernel: KernelRuns) -> str:
    facts = "".join(f"<dt>{name}</dt><dd>{escape(text)}</dd>" for name, text in wording.kernel_facts(kernel))
    return f"<h2>{escape(wording.kernel_heading(kernel))}</h2><dl>{facts}</dl>"


def render(profile: Profile) -> str:
    lines = profile.lines()
    ranked = {(line.file, line.number): (rank, line) for rank, line in enumerate(lines)}
    worst = "".join(
        _row(line.number, line.text.strip(), (rank, line))
        for rank, line in enumerate(lines[:_WORST_LINES])
        if line.excess
    )
    page = Template(resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    return page.substitute(
        verdict=_verdict(profile),
        kernels="".join(map(_kernel, profile.kernels)),
        worst=f"<h2>Worst lines</h2>{worst}" if worst else "",
        listings="".join(_listing(source, ranked) for source in profile.sources),
        details="".join(_detail(rank, line) for rank, line in enumerate(lines)),
    )
