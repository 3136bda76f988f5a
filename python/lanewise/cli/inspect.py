"""Run a program's kernels on the CPU, and say what to change to make them faster on a GPU.

examples:
  lanewise inspect transpose.py
  lanewise inspect --html report.html --gpu T4 --sample 64 train.py --epochs 1
  lanewise inspect ./app                   a CUDA C++ program
  lanewise inspect --baseline costs.json --fail-above 2 train.py
"""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

import lanewise as lw
from lanewise import _core, _programs
from lanewise._outputs import COSTS, PAGE
from lanewise.cli import outputs, script

if TYPE_CHECKING:
    from lanewise.inspector import Profile


def ratio(text: str) -> float:
    if not 1 <= float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is out of range: an ideal access has the ratio 1, and none has less")
    return float(text)


def _gpu(text: str) -> str:
    try:
        return _core.gpu_name(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--sample", metavar="BLOCKS", type=script.positive, help="count at most this many blocks of each launch")
    add(
        "--gpu",
        metavar="NAME",
        type=_gpu,
        default="H100",
        help="the GPU to model, such as A100, RTX4090 or T4; default: %(default)s",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--html", metavar="FILE", type=Path, help="also write a page with a picture of each access")
    add("--json", metavar="FILE", type=Path, help="also write the report as JSON")
    add_model_arguments(parser)
    add("--baseline", metavar="FILE", type=Path, help="show what has changed since this JSON report")
    add("--fail-above", metavar="RATIO", type=ratio, help="exit with 1 if an access costs over RATIO times its ideal")
    script.add_arguments(parser)


def _is_over(options: argparse.Namespace, profile: "Profile") -> bool:
    if options.fail_above is None:
        return False
    over = [access for access in profile.accesses if access.ratio > options.fail_above]
    for access in over:
        what = f"{access.file}:{access.line}: {access.space} {access.kind} {access.text}"
        outputs.say(
            options, _core.printable(f"{what} costs {access.ratio:.2f}x its ideal, above {options.fail_above:g}")
        )
    # A gate that has seen nothing must not pass.
    return bool(over) or not profile.kernels


def main(options: argparse.Namespace) -> int:
    from lanewise.inspector import baseline, wording

    page_file, json_file = outputs.claim(options, (options.html, PAGE), (options.json, COSTS))
    earlier = outputs.read_baseline(options, COSTS, lambda report: baseline.changes(report, report))
    options.device = options.device or "cpu"
    script.prepare(options)

    @outputs.beside(page_file, json_file)
    def end(status: int) -> int:
        profile.stop()
        profile._add_programs([file.read_bytes() for file in _programs.files_in(folder, ".inspection")])
        status = status or int(bool(profile.problems))
        contents = {page_file: page_file and profile.as_html(), json_file: json_file and profile.as_json()}
        is_written = outputs.deliver_reports(options, contents, has_failed=status != 0, is_empty=not profile.kernels)
        if profile.kernels:
            profile.show()
        else:
            outputs.say(options, "no kernel was launched")
        if earlier is not None:
            changes = baseline.changes(earlier, profile.as_json()) or [wording.Note("nothing has changed")]
            heading = [wording.Note(""), wording.Note(f"Since {options.baseline}:", "heading")]
            wording.show(heading + [wording.Note(f"  {note.text}", note.tone) for note in changes])
        return int(_is_over(options, profile) or not is_written) if status == 0 else status

    model = {"sample": options.sample, "gpu": options.gpu}
    with _programs.tool_folder("LANEWISE_INSPECT_FOLDER", **model) as folder, lw.inspect(**model) as profile:
        return script.run_to_end(options, end)
