"""Run a program's kernels on the CPU, checked, and report their bugs. Exits with 1 if there are any.

examples:
  lanewise check train.py --epochs 1       what follows the script goes to it
  lanewise check ./app --size 1000         a CUDA C++ program, or a command that runs some
  lanewise check --sarif bugs.sarif -m package.module
  lanewise check --nonfinite train.py      also find the line that makes the first NaN
  lanewise check --first --kernel 'blur*' --launches 2 train.py
  lanewise check --baseline known.json -m pytest
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import re
import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import lanewise as lw
from lanewise import _programs
from lanewise._outputs import FINDINGS, SARIF
from lanewise.cli import outputs, script

if TYPE_CHECKING:
    from lanewise.checker import Finding, Report

STYLES = {
    r"^error\[.*": "bold red",
    r"^note\[.*": "bold cyan",
    r"^(  -->| *\d* \|)": "blue",
    r"(?<=[|\s])\^+ (in|read|written|updated|thread) .*": "red",
    r"^(help|note):": "bold",
}


def add_scope_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--nonfinite", action="store_true", help="report the first line that makes a NaN or an infinity")
    add("--kernel", metavar="PATTERN", help="check only the kernels whose names match, such as 'blur*'")
    add("--launches", metavar="N", type=script.positive, help="check only the first N launches of each kernel")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--json", metavar="FILE", type=Path, help="also write the findings as JSON")
    add("--sarif", metavar="FILE", type=Path, help="also write them as SARIF, for code review")
    add_scope_arguments(parser)
    add("--first", action="store_true", help="end the program at the first finding")
    add("--baseline", metavar="FILE", type=Path, help="fail only on findings that this JSON report lacks")
    script.add_arguments(parser)


def _show(text: str) -> None:
    if not sys.stdout.closed:
        sys.stdout.flush()
    if not sys.stderr.isatty():
        print(text, file=sys.stderr, flush=True)
        return
    from rich.console import Console
    from rich.text import Text

    styled = Text(text)
    for pattern, style in STYLES.items():
        styled.highlight_regex(re.compile(pattern, re.MULTILINE), style)
    Console(stderr=True, soft_wrap=True).print(styled)


def _check_subprocesses_too() -> None:
    from lanewise import checker

    folders = [str(Path(checker.__file__).with_name("startup")), *filter(None, [os.environ.get("PYTHONPATH")])]
    os.environ.update(PYTHONPATH=os.pathsep.join(folders), LANEWISE_CHECK_PREFIX=sys.prefix)


class Session:
    report: Report
    folder: Path

    def __init__(self, options: argparse.Namespace) -> None:
        from lanewise.checker.baseline import Baseline

        self.options = options
        self.root = Path.cwd()
        self.files = outputs.claim(options, (options.json, FINDINGS), (options.sarif, SARIF))
        self.baseline = Baseline(outputs.read_baseline(options, FINDINGS, Baseline) or {"findings": []})
        self.shown: set[object] = set()
        self.is_stopped = False

    def run(self) -> int:
        from lanewise.checker import processes

        options = self.options
        options.device = options.device or "cpu"
        script.prepare(options)
        _check_subprocesses_too()
        if options.first and not options.executable:
            signal.signal(processes.NEWS, self.on_signal)
        scope = {name: getattr(options, name) for name in ("nonfinite", "kernel", "launches")}
        with lw.check(**scope, on_finding=self.on_finding) as self.report:
            self.folder = Path(os.environ[processes.VARIABLE])
            _programs.leave_settings(self.folder, attended=bool(options.executable))
            return script.run_to_end(options, self.end, self.attend)

    def attend(self) -> bool:
        """A CUDA C++ program waits at each new finding, until its news has been taken away."""
        news = _programs.files_in(self.folder, ".news")
        if news and self.show_new_findings() and self.options.first:
            self.is_stopped = True
            _programs.leave_settings(self.folder, stop=True)
        for file in news:
            file.unlink()
        return not self.is_stopped

    def show_new_findings(self) -> list[Finding]:
        new = self.baseline.new_among(self.report.findings)
        for finding in new:
            key = finding.kind, finding.array, frozenset(side.location[:2] for side in finding.witnesses)
            if key not in self.shown and not (self.options.first and self.shown):
                self.shown.add(key)
                _show(f"{finding}\n")
        return new

    def on_finding(self) -> None:
        if self.show_new_findings() and self.options.first:
            self.stop_program()

    def on_signal(self, *_: object) -> None:
        """From a worker or another thread. This process may be in a launch, so its own findings are not read."""
        if self.is_stopped or self.baseline.new_among(self.report._results(are_notes=False, with_own=False)):
            self.stop_program()

    def stop_program(self) -> NoReturn:
        from lanewise.checker import processes

        self.is_stopped = True
        if threading.current_thread() is threading.main_thread():
            signal.signal(processes.NEWS, signal.SIG_IGN)
            for child in multiprocessing.active_children():
                if not child.daemon:  # Python would wait for it.
                    child.terminate()
        else:
            os.kill(os.getpid(), processes.NEWS)
        raise SystemExit(1)

    def end(self, status: int) -> int:
        from lanewise.checker import formats, processes

        signal.signal(processes.NEWS, signal.SIG_IGN)
        options, report = self.options, self.report
        new = self.show_new_findings()
        known = len(report.findings) - len(new)
        summary = f"lanewise check: {report.summary()}" + f"; {known} in the baseline, {len(new)} new" * bool(
            options.baseline
        )
        summary += "; stopped at the first" * self.is_stopped
        if not report.launches and not report.findings:
            matching = f" whose name matches {options.kernel!r}" * (options.kernel is not None)
            summary = f"lanewise check: nothing was checked, because no kernel{matching} was launched"
            if options.executable and not matching:
                summary += (
                    "\nhelp: is this the right command and folder, and was the program built by lanewise nvcc?"
                    " Calls of cuBLAS launch no kernel here."
                )
            status = status or int(bool(matching or options.executable))
        _show("\n\n".join([*map(str, report.notes), summary]))

        json_file, sarif_file = self.files
        sarif = formats.as_sarif(report, self.root, new if options.baseline else None)
        contents = {json_file: formats.as_json(report), sarif_file: sarif}
        has_failed = status != 0 and not self.is_stopped
        is_written = outputs.deliver_reports(options, contents, has_failed=has_failed, is_empty=not report.launches)
        return status or int(bool(new) or not is_written)


def main(options: argparse.Namespace) -> int:
    return Session(options).run()
