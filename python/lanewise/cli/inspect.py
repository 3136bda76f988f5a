"""Run a program's kernels on the CPU, and report what each line's accesses would cost on a GPU.

examples:
  lanewise inspect transpose.py
  lanewise inspect --html report.html --sample 64 train.py --epochs 1
"""

import argparse
from pathlib import Path

import lanewise as lw
from lanewise._outputs import COSTS, PAGE
from lanewise.cli import outputs, script


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--html", metavar="FILE", type=Path, help="also write a page with a picture of each access")
    parser.add_argument("--json", metavar="FILE", type=Path, help="also write the counts as JSON")
    parser.add_argument("--sample", metavar="BLOCKS", type=int, help="count at most this many blocks of each launch")
    script.add_arguments(parser)


def main(options: argparse.Namespace) -> int:
    if options.sample is not None and options.sample < 1:
        options.parser.error("--sample takes a positive number of blocks")
    page_file, json_file = outputs.claim(options, (options.html, PAGE), (options.json, COSTS))
    options.device = options.device or "cpu"
    script.prepare(options)

    def end(status: int) -> int:
        profile.stop()
        status = status or int(bool(profile.problems))
        contents = {page_file: page_file and profile.as_html(), json_file: json_file and profile.as_json()}
        is_written = outputs.deliver_reports(options, contents, has_failed=status != 0, is_empty=not profile.kernels)
        if profile.kernels:
            profile.show()
        else:
            outputs.say(options, "no kernel was launched")
        return status or int(not is_written)

    with lw.inspect(sample=options.sample) as profile:
        return script.run_to_end(options, end)
