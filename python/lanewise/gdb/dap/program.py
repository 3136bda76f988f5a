"""Starts the program that a `launch` request names."""

import contextlib
import dataclasses
import os
import re
import shlex
import tempfile
from pathlib import Path

import gdb

from .. import syntax
from .channel import Message


def _is_executable(path: Path) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return file.read(4) == b"\x7fELF"
    return False


@dataclasses.dataclass
class Starter:
    """What `lanewise dap` has prepared. The numbers are file descriptors that the program inherits."""

    python: str
    shell: str | None  # The user's own. gdb is given one whose quoting is known.
    script: int
    stdout: int
    stderr: int
    _findings: tempfile.TemporaryDirectory[str] | None = None

    def clean_up(self) -> None:
        if self._findings:
            self._findings.cleanup()

    def _load(self, path: Path) -> None:
        if not str(path).isprintable():
            raise gdb.GdbError(f"gdb cannot open a program named {str(path)!r}.")
        syntax.is_executable = True
        gdb.execute("set host-functions on")
        gdb.execute("file " + re.sub(r"""[ '"\\]""", r"\\\g<0>", str(path)), to_string=True)

    def prepare(self, launch: Message) -> None:
        """Users' text reaches the program through a script, because gdb's commands cannot hold every character."""
        match launch:
            case {"program": str() as program} if program:
                pass
            case _:
                raise gdb.GdbError('`launch` needs a "program": the path of a Python script or of an executable.')
        arguments, folder, variables = launch.get("args") or [], launch.get("cwd") or ".", launch.get("env") or {}
        if not isinstance(arguments, list) or not all(isinstance(each, str) for each in arguments):
            raise gdb.GdbError('"args" must be a list of strings.')
        if not isinstance(variables, dict) or not all(
            n.isidentifier() and isinstance(v, str) for n, v in variables.items()
        ):
            raise gdb.GdbError('"env" must give a string for each name.')
        if not isinstance(folder, str) or not Path(folder).is_dir():
            raise gdb.GdbError(f"There is no folder named {folder!r}.")
        if not (path := (Path(folder) / program).absolute()).exists():
            raise gdb.GdbError(f"There is no file named {program!r}.")
        if path.suffix == ".cu":
            raise gdb.GdbError(f"{program!r} is CUDA C++. Build it with `lanewise nvcc -g`, and name the executable.")

        variables = {"SHELL": self.shell or "/bin/sh", "PYTHONUNBUFFERED": "1", **variables}
        variables["LANEWISE_DEBUG"] = "0" if launch.get("noDebug") else "1"
        if _is_executable(path):
            self._load(path)
            command = [str(path)]
            if launch.get("check"):
                self._findings = tempfile.TemporaryDirectory(prefix="lanewise-check-")
                variables["LANEWISE_CHECK_FOLDER"] = self._findings.name
        else:
            tool = ["check"] if launch.get("check") else ["run", "--device", "cpu"]
            command = [self.python, "-m", "lanewise", *tool, "--", program]
        lines = [
            shlex.join(["cd", str(Path(folder).absolute())]),
            shlex.join(["export", *(f"{name}={value}" for name, value in variables.items())]),
            f"exec </dev/null >/dev/fd/{self.stdout} 2>/dev/fd/{self.stderr}",
            shlex.join(["exec", *command, *arguments]),
        ]
        os.write(self.script, os.fsencode("\n".join(lines)))
        gdb.execute(f"set exec-wrapper /bin/sh /dev/fd/{self.script}")
