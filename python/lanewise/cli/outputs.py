"""The files that a command was asked to write."""

import argparse
import contextlib
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from lanewise._core import printable
from lanewise._outputs import Kind, Output, as_json


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


@contextlib.contextmanager
def beside(*files: Output | None) -> Iterator[None]:
    """Sends what is printed to stderr, if one of the files is the standard output."""
    is_taken = any(file and file.descriptor == 1 for file in files)
    with contextlib.redirect_stdout(sys.stderr if is_taken else sys.stdout):
        yield


def complaint(error: OSError) -> str:
    advice = "\nhelp: name another file, or delete this one" if isinstance(error, FileExistsError) else ""
    return f"cannot write the file {error.filename!r}: {error.strerror}{advice}"


def claim(options: argparse.Namespace, *wanted: tuple[str | os.PathLike[str] | None, Kind]) -> list[Output | None]:
    """Fails before a long run and not after it. The result stays right if the program changes its folder."""
    try:
        outputs = [None if path is None else Output(path, kind) for path, kind in wanted]
    except OSError as error:
        options.parser.error(complaint(error))
    files = [output.path for output in outputs if output and not output.is_stream]
    if len(set(files)) < len(files):
        options.parser.error("each output needs a file of its own")
    return outputs


def say(options: argparse.Namespace, text: str) -> None:
    print(f"{options.parser.prog}: {text}", file=sys.stderr)


def say_if_aside(options: argparse.Namespace, output: Output, place: Path) -> None:
    if place != output.path:
        kept, aside = printable(output.name), printable(str(place))
        say(options, f"the run failed, so {kept} is as it was; what there is of this run is in {aside}")


def deliver_reports(
    options: argparse.Namespace, contents: Mapping[Output | None, object], *, has_failed: bool, is_empty: bool
) -> bool:
    """What is not text or bytes is written as JSON. Returns False, having said why, if a file cannot be written."""
    if has_failed and is_empty:
        return True  # A report would say that all is well.
    are_all_written = True
    for output, report in contents.items():
        try:
            if output is not None:
                text = report if isinstance(report, str | bytes) else as_json(report)
                say_if_aside(options, output, output.write(text, is_complete=not has_failed))
        except OSError as error:
            say(options, f"error: {complaint(error)}")
            are_all_written = False
    return are_all_written


def read_baseline(options: argparse.Namespace, kind: Kind, try_out: Callable[[Any], object]) -> Any:
    """The report that `--baseline` names, if it names one. `try_out` uses every field that will be needed."""
    if options.baseline is None:
        return None
    try:
        report = json.loads(options.baseline.read_bytes())
        if report["version"] != 1:
            raise ValueError(f"it has version {report['version']}, from a later release")
        try_out(report)
    except OSError as error:
        problem = error.strerror
    except KeyError as error:
        problem = f"it is not {kind.name}: it lacks {error}"
    except (ValueError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        problem = f"it is not {kind.name}: {error}"
    else:
        return report
    return options.parser.error(f"cannot use the baseline {str(options.baseline)!r}: {problem}")
