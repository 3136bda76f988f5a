"""Replays the manual's conversations with gdb."""

import pytest
from gdb_session import LANEWISE_DEBUG, Session

from manual import PAGES, ROOT, shows, transcripts

TRANSCRIPTS = [
    pytest.param(command.split()[2:], text, id=f"{page}: {command}")
    for page in PAGES
    for command, text in transcripts(page)
    if command.startswith("lanewise debug ")
]


def test_the_manual_shows_every_example():
    assert {ROOT / case.values[0][-1] for case in TRANSCRIPTS} == set((ROOT / "examples/debug").glob("*.py"))


@pytest.mark.parametrize(("arguments", "transcript"), TRANSCRIPTS)
def test_gdb_says_what_the_manual_says(arguments, transcript):
    with Session([*LANEWISE_DEBUG, *arguments[:-1], ROOT / arguments[-1]]) as gdb:
        for exchange in transcript.split("(gdb) ")[1:]:
            command, written = exchange.split("\n", 1)
            said = gdb(command)
            assert shows(written, said), f"(gdb) {command}\n{said}"
