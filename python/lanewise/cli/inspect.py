"""Run a program's kernels on the CPU, and report what each line's accesses would cost on a GPU.

examples:
  lanewise inspect transpose.py
  lanewise inspect --html report.html --sample 64 train.py --epochs 1
"""

import argparse
import json
import sys
from pathlib import Path

import lanewise as lw
from lanewise.cli import script


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--html", metavar="FILE", type=Path, help="also write a page with a picture of each access")
    parser.add_argument("--json", metavar="FILE", type=Path, help="also write the counts as JSON")
    parser.add_argument("--sample", metavar="BLOCKS", type=int, help="count at most this many blocks of each launch")
    script.add_arguments(parser)


def main(options: argparse.Namespace) -> int:
    if options.sample is not None and options.sample < 1:
        options.parser.error("--sample takes a positive number of blocks")
    html_path, json_path = script.writable(options, options.html), script.writable(options, options.json)
    options.device = options.device or "cpu"
    with lw.inspect(sample=options.sample) as profile:
        try:
            return script.run_to_end(options)
        finally:
            profile.stop()
            if html_path:
                html_path.write_text(profile.as_html(), encoding="utf-8", errors="replace")
            if json_path:
                json_path.write_text(json.dumps(profile.as_json(), indent=2) + "\n")
            if profile.kernels:
                profile.show()
            else:
                print("lanewise inspect: no kernel was launched", file=sys.stderr)
