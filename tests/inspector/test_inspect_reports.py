"""`lanewise inspect`, its page in a browser, and the examples."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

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
# Picks the line with the comment, points at a thread, and leaves what it sees in the title.
DRIVER = """<script>
  const shown = () => [...document.querySelectorAll("section:not([hidden]) pre")].map(line => line.textContent);
  const first = shown();
  [...document.querySelectorAll("button")].find(line => line.textContent.includes("[bold]")).click();
  const thread = document.querySelector("section:not([hidden]) .thread:nth-child(6)");
  thread.dispatchEvent(new MouseEvent("mouseover", { bubbles: true }));
  const lit = [...document.querySelectorAll(".lit")].map(cell => cell.textContent);
  document.title = JSON.stringify({ title: document.title, first, picked: shown(), lit });
</script>"""


def inspect(python, *options, status=0):
    result = python("-m", "lanewise", "inspect", *options, "columns.py", status, files={"columns.py": SCRIPT})
    assert result.returncode == status, result.stderr
    return result.stdout


def test_the_command_reports_the_worst_line_first_and_passes_on_the_status(python, tmp_path):
    lines = inspect(python, "--json", "costs.json", status=3).splitlines()
    assert lines[3:5] == [
        "11 | a[t] = tile[t, 0]",
        "   = shared load tile[t, 0]: stride 32; 1 request, 32 wavefronts (32.0x the ideal 1)",
    ]
    assert lines[5].endswith("give it the shape (32, 33) (simulated: 32 -> 1 wavefronts)")
    assert any(line.endswith("[bold]") for line in lines)
    report = json.loads((tmp_path / "costs.json").read_text())
    assert (report["version"], report["sampled"], len(report["accesses"])) == (1, False, 4)
    assert report["accesses"][0].items() >= {"line": 11, "array": "tile", "space": "shared", "wavefronts": 32}.items()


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
    }


def test_the_example_finds_and_removes_a_bank_conflict(python):
    output = python(EXAMPLES / "bank_conflict.py").stdout
    assert "index it with i + i // 32" in output
    assert "Swizzle(5, 0, 5)" in output
    assert [int(line.split()[0]) for line in output.splitlines()[-3:]] == [33 * 2048, 2 * 2048, 2 * 2048]
