"""`lanewise inspect`, its page in a browser, and the examples."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from lanewise import cli

EXAMPLES = Path(__file__).parents[2] / "examples"
SCRIPT = """
    import sys
    import numpy as np
    from numba import cuda, float32

    @cuda.jit
    def columns(a):
        tile = cuda.shared.array((32, 32), float32)
        t = cuda.threadIdx.x
        tile[0, t] = a[t]  # </code><script>document.title = "$ran"</script> [bold]
        cuda.syncthreads()
        a[t] = tile[t, 0]

    columns[1, 32](np.zeros(32, np.float32))
    sys.exit(int(sys.argv[1]))
"""
# Picks the line with the comment, points at a thread, presses keys, and leaves what it sees in the title.
DRIVER = """<script>
  const shown = () => [...document.querySelectorAll("section:not([hidden]) pre")].map(line => line.textContent);
  const first = shown();
  [...document.querySelectorAll("button")].find(line => line.textContent.includes("[bold]")).click();
  const thread = document.querySelector("section:not([hidden]) .thread:nth-child(6)");
  thread.dispatchEvent(new MouseEvent("mouseover", { bubbles: true }));
  const lit = [...document.querySelectorAll(".lit")].map(cell => cell.textContent);
  const picked = shown(), paper = () => getComputedStyle(document.body).backgroundColor, pale = paper();
  for (const key of ["j", "ArrowRight", "ArrowRight", "t", "?"]) {
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  }
  const keyed = [shown(), document.activeElement.textContent, paper() !== pale, legend.open];
  document.title = JSON.stringify({ title: document.title, first, picked, lit, keyed });
</script>"""


def inspect(python, *options, status=0, expected=None, script=SCRIPT):
    result = python("-m", "lanewise", "inspect", *options, "columns.py", status, files={"columns.py": script})
    assert result.returncode == (status if expected is None else expected), result.stderr
    return result.stdout + result.stderr


def test_the_command_gives_the_verdict_then_the_worst_line_and_passes_on_the_status(python, tmp_path):
    lines = inspect(python, "--json", "costs.json", status=3).splitlines()
    assert lines[2].endswith("columns.py:7 [pad-shared]")
    worst = lines.index("11 | a[t] = tile[t, 0]")
    assert not any(" | " in line for line in lines[:worst])
    assert lines[worst + 1] == "   = shared load tile[t, 0]: stride 32; 1 request, 32 wavefronts (32.0x the ideal 1)"
    assert lines[worst + 2].endswith("give it the shape (32, 33) (simulated: 32 -> 1 wavefronts)")
    assert any(line.endswith("[bold]") for line in lines)
    report = json.loads((tmp_path / "costs.json").read_text())
    assert (report["version"], report["sampled"], len(report["accesses"])) == (1, False, 4)
    assert report["accesses"][0].items() >= {"line": 11, "array": "tile", "space": "shared", "wavefronts": 32}.items()
    assert report["advice"][0]["edits"][0]["new"] == "    tile = cuda.shared.array((32, 33), float32)"


def test_a_baseline_shows_what_changed_although_lines_have_moved_and_the_gate_follows(python):
    said = inspect(python, "--json", "old.json", "--fail-above", "31", expected=1)
    assert "columns.py:11: shared load tile[t, 0] costs 32.00x its ideal, above 31" in said
    edited = (
        SCRIPT.replace("(32, 32)", "(32, 33)").replace("import sys", "import sys\n").replace("= a[t]", "= a[0 + t]")
    )
    changes = inspect(python, "--baseline", "old.json", "--fail-above", "1", script=edited).partition(
        "Since old.json:"
    )[2]
    assert re.fullmatch(
        r"\s+better: .*columns.py:12 shared load tile\[t, 0]: "
        r"32 -> 1 wavefronts, 32.0x -> 1.0x the ideal\s+",
        changes,
    )


def test_a_report_of_the_first_release_is_a_baseline(python):
    changes = inspect(python, "--baseline", Path(__file__).with_name("version1.json"))
    assert changes.endswith("  nothing has changed\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--baseline", "missing.json"], "No such file"),
        (["--baseline", __file__], "it is not a JSON report of `lanewise inspect`"),
        (["--baseline", Path(__file__).with_name("warp_loads.json")], "it is not a JSON report of `lanewise inspect`"),
        (["--fail-above", "nan"], "out of range"),
    ],
)
def test_a_bad_option_is_refused_before_the_program_runs(capsys, options, message):
    with pytest.raises(SystemExit, match="2"):
        cli.main(["inspect", *map(str, options), "missing.py"])
    assert message in capsys.readouterr().err


def test_the_page_works_in_a_browser_and_source_text_stays_text(python, tmp_path):
    browser = next(filter(shutil.which, ("chromium", "google-chrome")), None)
    if browser is None:
        pytest.skip("needs Chromium")
    inspect(python, "--html", "report.html")
    page = tmp_path / "report.html"
    assert not re.search(r"src=|href=|url\(|https?:", page.read_text())
    page.write_text(page.read_text().replace("</body>", DRIVER))
    options = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={tmp_path}/profile"]
    dom = subprocess.run([browser, *options, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=100)
    assert json.loads(html.unescape(re.search("<title>(.*)</title>", dom.stdout)[1])) == {
        "title": "lanewise inspect",
        "first": ["a[t] = tile[t, 0]"],
        "picked": [SCRIPT.splitlines()[9].strip()],
        "lit": ["T55", "5"],
        "keyed": [["a[t] = tile[t, 0]"], "T132", True, True],
    }


def test_the_example_finds_and_removes_a_bank_conflict(python):
    output = python(EXAMPLES / "bank_conflict.py").stdout
    assert "index it with i + i // 32" in output
    assert "Swizzle(5, 0, 5)" in output
    assert [int(line.split()[0]) for line in output.splitlines()[-3:]] == [33 * 2048, 2 * 2048, 2 * 2048]
