"""Starts the program that a `launch` request names."""

import dataclasses
import os
import shlex
from pathlib import Path

import gdb

from .channel import Message


@dataclasses.dataclass
class Starter:
    """What `lanewise dap` has prepared. The numbers are file descriptors that the program inherits."""

    python: str
    shell: str | None  # The user's own. gdb is given one whose quoting is known.
    script: int
    stdout: int
    stderr: int

    def prepare(self, launch: Message) -> None:
        """Users' text reaches the program through a script, because gdb's commands cannot hold every character."""
        match launch:
            case {"program": str() as program} if program:
                pass
            case _:
                raise gdb.GdbError('`launch` needs a "program": the path of a Python script.')
        arguments, folder, variables = launch.get("args") or [], launch.get("cwd") or ".", launch.get("env") or {}
        if not isinstance(arguments, list) or not all(isinstance(each, str) for each in arguments):
            raise gdb.GdbError('"args" must be a list of strings.')
        if not isinstance(variables, dict) or not all(
            n.isidentifier() and isinstance(v, str) for n, v in variables.items()
        ):
            raise gdb.GdbError('"env" must give a string for each name.')
        if not isinstance(folder, str) or not Path(folder).is_dir():
            raise gdb.GdbError(f"There is no folder named {folder!r}.")
        if not (Path(folder) / program).exists():
            raise gdb.GdbError(f"There is no file named {program!r}.")

        variables = {"SHELL": self.shell or "/bin/sh", "PYTHONUNBUFFERED": "1", **variables}
        variables["LANEWISE_DEBUG"] = "0" if launch.get("noDebug") else "1"
        tool = ["check"] if launch.get("check") else ["run", "--device", "cpu"]
        lines = [
            shlex.join(["cd", str(Path(folder).absolute())]),
            shlex.join(["export", *(f"{name}={value}" for name, value in variables.items())]),
            f"exec </dev/null >/dev/fd/{self.stdout} 2>/dev/fd/{self.stderr}",
            shlex.join(["exec", self.python, "-m", "lanewise", *tool, "--", program, *arguments]),
        ]
        os.write(self.script, os.fsencode("\n".join(lines)))
        gdb.execute(f"set exec-wrapper /bin/sh /dev/fd/{self.script}")
