"""The CUDA C++ compiler of lanewise. This package's folder has the shape of a CUDA toolkit."""

import os
import signal
import sys

HOME = os.path.dirname(__file__)  # noqa: PTH120 - importing pathlib would slow every compile
NVCC = f"{HOME}/bin/nvcc"


def main(arguments: list[str] | None = None) -> None:
    """Become the compiler."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and so would every tool below.
        signal.signal(number, signal.SIG_DFL)
    os.execv(NVCC, [NVCC, *(sys.argv[1:] if arguments is None else arguments)])
