"""Replays the transcripts of the tools in docs/cuda-cpp.md."""

import json
import shlex

from manual import ROOT, commands, samples, shows, without_figures


def test_each_tool_prints_what_the_manual_shows(shell, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    blocks = [sample.text for sample in samples("docs/cuda-cpp.md") if sample.remark.endswith("test_tools_page.py")]
    for command, written in commands("".join(blocks)):
        done = shell(*shlex.split(command), status=int(command.startswith("lanewise check")))
        said = done.stdout if command.startswith("lanewise debug") else done.stdout + done.stderr
        assert shows(without_figures(written), without_figures(said)), f"$ {command}\n{said}"
    events = json.loads((tmp_path / "lanewise-trace.json").read_text())["traceEvents"]
    assert {"step", "transpose"} <= {event.get("name") for event in events}
