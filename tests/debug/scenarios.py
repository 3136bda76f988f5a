"""One gdb process serves all the tests of a file, because starting gdb takes a second or two."""

import re
from pathlib import Path

import pytest
from gdb_session import LANEWISE_DEBUG, Session

PROGRAM = Path(__file__).with_name("debugged_kernels.py")
LINES = {
    found[1]: number
    for number, text in enumerate(PROGRAM.read_text().splitlines(), 1)
    if (found := re.search(r"  # (.+)", text))
}
PAUSE = "received signal SIGUSR1"


def at(name):
    return f"{PROGRAM.name}:{LINES[name]}"


def line_of(output):
    """The name of the source line that gdb showed last."""
    names = re.findall(r"^(?:0x\w+\t)?\d+\t.*  # (.+)$", output, re.MULTILINE)
    assert names, output
    return names[-1]


def lanes_of(output):
    found = re.search(r"with SIMD lanes? (\[.*?\]|\d+)", output)
    assert found, output
    return found[1]


class Scenarios(Session):
    is_paused = False

    def __init__(self, choice):
        super().__init__([*LANEWISE_DEBUG, PROGRAM, choice])
        self.choice = choice
        assert PAUSE in self("handle SIGUSR1 stop print nopass", "run")

    def __call__(self, *commands):
        output = super().__call__(*commands)
        if PAUSE in output or commands[-1] == "continue":
            self.is_paused = PAUSE in output
        return output

    def start(self, scenario, *commands):
        self.choice.write_text(scenario)
        return self(*commands, "continue")

    def stops(self, scenario, *commands):
        """What gdb says at each stop until the scenario ends."""
        outputs = [self.start(scenario, *commands)]
        while not self.is_paused:
            outputs.append(self.resume())
        return outputs[:-1]

    def resume(self):
        output = self("continue")
        assert "not being run" not in output
        return output

    def finish(self):
        output = self("delete", "undisplay")
        while not self.is_paused:
            output = self.resume()
        return output


@pytest.fixture(scope="module")
def process(tmp_path_factory):
    with Scenarios(tmp_path_factory.mktemp("gdb") / "scenario") as session:
        yield session


@pytest.fixture
def gdb(process):
    yield process
    process.finish()
