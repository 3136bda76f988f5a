"""Run a program's kernels on the CPU, checked, and report their bugs. Exits with 1 if there are any.

examples:
  lanewise check train.py --epochs 1       what follows the script goes to it
  lanewise check --sarif bugs.sarif -m package.module
  lanewise check --nonfinite train.py      also find the line that makes the first NaN
"""

import argparse
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import lanewise as lw
from lanewise._outputs import FINDINGS, SARIF
from lanewise.cli import outputs, script

if TYPE_CHECKING:
    from lanewise.checker import Report

STYLES = {
    r"^error\[.*": "bold red",
    r"^note\[.*": "bold cyan",
    r"^(  -->| *\d* \|)": "blue",
    r"(?<=[|\s])\^+ (in|read|written|updated|thread) .*": "red",
    r"^(help|note):": "bold",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", metavar="FILE", type=Path, help="also write the findings as JSON")
    parser.add_argument("--sarif", metavar="FILE", type=Path, help="also write them as SARIF, for code review")
    parser.add_argument(
        "--nonfinite", action="store_true", help="report the first line that makes a NaN or an infinity"
    )
    script.add_arguments(parser)


def _show(report: "Report") -> None:
    if not sys.stdout.closed:
        sys.stdout.flush()
    text = "\n\n".join([*map(str, report.notes + report.findings), f"lanewise check: {report.summary()}"])
    if not sys.stderr.isatty():
        print(text, file=sys.stderr)
        return
    from rich.console import Console
    from rich.text import Text

    styled = Text(text)
    for pattern, style in STYLES.items():
        styled.highlight_regex(re.compile(pattern, re.MULTILINE), style)
    Console(stderr=True, soft_wrap=True).print(styled)


def main(options: argparse.Namespace) -> int:
    from lanewise.checker import formats

    root = Path.cwd()
    json_file, sarif_file = outputs.claim(options, (options.json, FINDINGS), (options.sarif, SARIF))
    options.device = options.device or "cpu"
    script.prepare(options)

    def end(status: int) -> int:
        _show(report)
        contents = {json_file: formats.as_json(report), sarif_file: formats.as_sarif(report, root)}
        is_written = outputs.deliver_reports(options, contents, has_failed=status != 0, is_empty=not report.launches)
        return status or int(bool(report.findings) or not is_written)

    with lw.check(nonfinite=options.nonfinite) as report:
        return script.run_to_end(options, end)
