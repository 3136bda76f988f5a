"""Reads the samples of the manual. docs/development.md says how to write one."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    str(path.relative_to(ROOT))
    for pattern in ("*.md", "docs/*.md", "benchmarks/*.md", "tests/*/*.md")
    for path in ROOT.glob(pattern)
)
FENCE = re.compile(
    r"^(?: *<!-- (?P<remark>[^\n]*) -->\n)?(?P<indent> *)```(?P<language>\w*)\n(?P<text>.*?)^(?P=indent)```\n",
    re.DOTALL | re.MULTILINE,
)


@dataclass
class Sample:
    place: str
    language: str
    text: str
    remark: str  # from a comment on the line above
    output: str = ""  # the block that comes straight after a program


def samples(page):
    text = (ROOT / page).read_text()
    found, end = [], 0
    for match in FENCE.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        sample = Sample(f"{page}:{line}", match["language"], textwrap.dedent(match["text"]), match["remark"] or "")
        if found and found[-1].language == "python" and not sample.remark and text[end : match.start()].isspace():
            found[-1].output = sample.text
        else:
            found.append(sample)
        end = match.end()
    return found


def prose(page):
    return FENCE.sub("", (ROOT / page).read_text())


def commands(text):
    """The command and what follows it, for each `$`."""
    return [tuple(part.split("\n", 1)) for part in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]]


def transcripts(page):
    """The commands of the `console` blocks that no other test runs. One may run on through later blocks."""
    text = "".join(sample.text for sample in samples(page) if sample.language == "console" and not sample.remark)
    return commands(text)


def without_figures(text):
    return re.sub(r"\d+\.\d+(e-\d+| [mun]?s\b)?", "FIGURE", text)


def steady_lines(text):
    """Without spacing, and without what differs between runs."""
    text = re.sub(r"0x[0-9a-f]{12}\b", "ADDRESS", re.sub(r"Thread \d+", "Thread N", text))
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def shows(written, said):
    """Whether the manual is true to the output. A line of three dots stands for any lines."""
    pattern = "".join(r"(.*\n)*" if line == "..." else re.escape(f"{line}\n") for line in steady_lines(written))
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in steady_lines(said))) is not None
