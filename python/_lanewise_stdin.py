"""Keeps the text of a program that is piped to `python`, so that lanewise can read its kernels.

Python reads such a program to its end before it runs any of it, and keeps nothing. `lanewise.pth` imports this module
before that, and only then. It moves the text into a file in memory, which takes the place of standard input.
"""

import os
import stat
import sys


def _is_piped_a_program() -> bool:
    """A program that embeds Python may have no script either, and reads its input for itself."""
    is_python = bool(sys.orig_argv) and os.path.basename(os.readlink("/proc/self/exe")).startswith("python")  # noqa: PTH115, PTH119
    mode = os.fstat(0).st_mode
    return is_python and not sys.flags.interactive and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


def _keep_input() -> None:
    try:
        if not _is_piped_a_program():
            return
        descriptor = os.memfd_create("stdin")
    except OSError:
        return
    with os.fdopen(descriptor, "w+b") as file, os.fdopen(0, "rb", closefd=False) as pipe:
        file.write(pipe.read())
        file.seek(0)
        os.dup2(descriptor, 0)


_keep_input()
