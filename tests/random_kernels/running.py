"""Runs a random program on lanewise and says how its results differ from plain Python's."""

import os
import runpy
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import numpy as np

from sandbox import Failure

GANG_WIDTHS = ("", 1, 4, 8, 16, 32)  # The first lets the compiler choose.
INSTRUCTION_SETS = ("sse2", "avx2", "avx512")


def cpu_targets(seed):
    """Environments for every gang width. The instruction sets take turns, and so do general and tailored code."""
    return [
        {
            "LANEWISE_GANG_WIDTH": str(width),
            "LANEWISE_CPU_ISA": INSTRUCTION_SETS[(seed + k) % len(INSTRUCTION_SETS)],
            "LANEWISE_TAILOR": ("never", "always")[(seed + k) % 2],
        }
        for k, width in enumerate(GANG_WIDTHS)
    ]


def compare(source, expected, environment):
    """A Failure if an array differs from `expected`, else None. Errors and warnings are raised."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, environment), warnings.catch_warnings():
        warnings.simplefilter("error")
        path = Path(folder, "program.py")
        path.write_text(source)
        program = runpy.run_path(str(path))
        arguments = program["arguments"]()
        program["kernel"][program["GRID"], program["BLOCK"]](*arguments)
    for (name, want), got in zip(expected.items(), arguments):
        if wrong := np.argwhere(got != want).tolist():
            first = tuple(wrong[0])
            return Failure("wrong result", f"{name}{wrong[0]} is {got[first]}, not {want[first]}; {len(wrong)} differ")
    return None
