"""Runs a random program on lanewise and says how its results differ from plain Python's."""

import multiprocessing
import os
import runpy
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np

GANG_WIDTHS = ("", 1, 4, 8, 16, 32)  # The first lets the compiler choose.
INSTRUCTION_SETS = ("sse2", "avx2", "avx512")


@dataclass(frozen=True)
class Failure:
    kind: str  # stays the same while a program shrinks
    message: str


def cpu_targets(seed):
    """Environments for every gang width. The instruction sets take turns."""
    return [
        {"LANEWISE_GANG_WIDTH": str(width), "LANEWISE_CPU_ISA": INSTRUCTION_SETS[(seed + k) % len(INSTRUCTION_SETS)]}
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


def serve(connection):
    while True:
        job = connection.recv()
        try:
            connection.send(compare(*job))
        except Exception as error:
            headline = str(error).partition("\n")[0]
            kind = "".join(c for c in headline if not c.isdigit())[:50]
            connection.send(Failure(f"{type(error).__name__}: {kind}", f"{type(error).__name__}: {error}"))


class Sandbox:
    """`compare` in another process, so that a crash or a hang is a failure like any other."""

    def __init__(self, seconds):
        self.seconds = seconds
        self.process = None

    def compare(self, source, expected, environment):
        if self.process is None:
            context = multiprocessing.get_context("spawn")
            self.connection, other_end = context.Pipe()
            self.process = context.Process(target=serve, args=(other_end,), daemon=True)
            self.process.start()
            other_end.close()
        self.connection.send((source, expected, environment))
        try:
            if self.connection.poll(self.seconds):
                return self.connection.recv()
            kind = "hang"
        except EOFError:
            kind = "crash"
        self.process.kill()
        self.process.join()
        status, self.process = self.process.exitcode, None
        return Failure(kind, f"a {kind}, with exit status {status}")
