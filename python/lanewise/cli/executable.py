"""Running a program that is no Python script: one that `lanewise nvcc` has built, or `make` or `ctest`."""

import argparse
import shutil
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path

from lanewise.cli import outputs

SECONDS_BETWEEN_LOOKS = 0.005


def find(name: str) -> str | None:
    """Its path, unless Python is to run it."""
    path = Path(name)
    if not path.exists():
        return None if path.suffix == ".py" else shutil.which(name)
    if not path.is_file():
        return None
    try:
        with path.open("rb") as file:
            start = file.readline(200)
    except OSError:
        return None
    is_shell_script = start.startswith(b"#!") and b"python" not in start and path.suffix != ".py"
    return str(path.absolute()) if start.startswith(b"\x7fELF") or is_shell_script else None


def run(options: argparse.Namespace, path: str, arguments: list[str], attend: Callable[[], bool]) -> int:
    """Calls `attend` often, and ends the program if that returns False. Returns the status as a shell would."""
    try:
        program = subprocess.Popen(arguments, executable=path, close_fds=False)
    except OSError as error:
        outputs.say(options, f"error: cannot run {arguments[0]!r}: {error.strerror}")
        return 126
    outer = signal.signal(signal.SIGTERM, lambda *_: program.terminate())
    try:
        while attend():
            try:
                status = program.wait(SECONDS_BETWEEN_LOOKS)
            except subprocess.TimeoutExpired:
                continue
            if status < 0:
                outputs.say(options, f"the program was ended by a signal: {signal.strsignal(-status)}")
            return status if status >= 0 else 128 - status
        return 1
    finally:
        signal.signal(signal.SIGTERM, outer)
        program.terminate()
        program.wait()
