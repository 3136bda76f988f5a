"""Replays the transcripts of docs/debugging.md. In them, a line of three dots stands for any lines."""

import re
from pathlib import Path

import pytest
from gdb_session import LANEWISE_DEBUG, Session

ROOT = Path(__file__).parents[2]
CONSOLE = "".join(re.findall(r"```console\n(.*?)```", (ROOT / "docs/debugging.md").read_text(), re.DOTALL))
TRANSCRIPTS = dict(text.split("\n", 1) for text in CONSOLE.split("$ lanewise debug ")[1:])


def lines_of(text):
    """Without what differs between runs."""
    text = re.sub(r"0x[0-9a-f]{6,}", "ADDRESS", re.sub(r"Thread \d+", "Thread N", text))
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def test_the_page_shows_every_example():
    assert {ROOT / script for script in TRANSCRIPTS} == set((ROOT / "examples/debug").glob("*.py"))


@pytest.mark.parametrize("script", TRANSCRIPTS)
def test_gdb_says_what_the_page_says(script):
    with Session([*LANEWISE_DEBUG, ROOT / script]) as gdb:
        for exchange in TRANSCRIPTS[script].split("(gdb) ")[1:]:
            command, written = exchange.split("\n", 1)
            pattern = "".join(r"(.*\n)*" if line == "..." else re.escape(f"{line}\n") for line in lines_of(written))
            said = "".join(f"{line}\n" for line in lines_of(gdb(command)))
            assert re.fullmatch(pattern, said), f"(gdb) {command}\n{said}"
