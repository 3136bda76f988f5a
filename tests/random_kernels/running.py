"""Runs a random program on lanewise and says how its results differ from plain Python's."""

import contextlib
import os
import runpy
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import numpy as np

import lanewise as lw
from sandbox import Failure

GANG_WIDTHS = ("", 1, 4, 8, 16, 32)  # The first lets the compiler choose.
SCHEDULES = (
    "",
    "refill=on",
    "tile=2 gathers=scalar",
    "tile=4 along=y rows=short",
    "stores=streamed cuts=on",
    "gathers=vector rows=long cuts=on windows=off",
    "refill=on gathers=vector",
)
INSTRUCTION_SETS = ("sse2", "avx2", "avx512")
BUILD = "build"  # in a target: "checked" runs it under the checker
# Random programs divide by zero on purpose, but they have none of these bugs.
FALSE_FINDINGS = {"race", "deadlock", "warp-mask", "barrier-divergence", "out-of-bounds"}


def cpu_targets(seed):
    """Environments for every gang width, and for the checked and debug builds.

    The instruction sets take turns, and so do general and tailored code.
    """
    return [{BUILD: "checked"}, *[{"LANEWISE_DEBUG": "1"}] * (seed % 4 == 0)] + [
        {
            "LANEWISE_GANG_WIDTH": str(width),
            "LANEWISE_SCHEDULE": SCHEDULES[seed % len(SCHEDULES)],
            "LANEWISE_CPU_ISA": INSTRUCTION_SETS[(seed + k) % len(INSTRUCTION_SETS)],
            "LANEWISE_TAILOR": ("never", "always")[(seed + k) % 2],
        }
        for k, width in enumerate(GANG_WIDTHS)
    ]


def quick_targets(seed):
    """The checked build, and one of the fast ones in turn."""
    targets = cpu_targets(seed)
    return [targets[0], targets[-1 - seed % len(GANG_WIDTHS)]]


def compare(source, expected, environment):
    """A Failure if an array differs from `expected`, else None. Errors and warnings are raised."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, environment), warnings.catch_warnings():
        warnings.simplefilter("error")
        path = Path(folder, "program.py")
        path.write_text(source)
        program = runpy.run_path(str(path))
        arguments = program["arguments"]()
        with lw.check() if environment.get(BUILD) == "checked" else contextlib.nullcontext() as report:
            program["kernel"][program["GRID"], program["BLOCK"]](*arguments)
    for finding in report.findings if report is not None else ():
        if finding.kind in FALSE_FINDINGS:
            return Failure(f"false {finding.kind}", str(finding))
    arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
    for (name, want), got in zip(expected.items(), arrays, strict=True):
        if wrong := np.argwhere(got != want).tolist():
            first = tuple(wrong[0])
            return Failure("wrong result", f"{name}{wrong[0]} is {got[first]}, not {want[first]}; {len(wrong)} differ")
    return None
