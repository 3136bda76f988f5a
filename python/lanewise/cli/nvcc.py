"""Build a CUDA C++ program that runs on the CPU. This is lanewise-nvcc, and takes nvcc's options.

examples:
  lanewise nvcc -O2 -arch=sm_90 app.cu -o app && ./app
"""

import argparse
import sys

from lanewise import _core
from lanewise._toolkit import toolkit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.prefix_chars = "\0"  # Every option is the compiler's.
    parser.add_argument("arguments", nargs=argparse.REMAINDER)


def main(options: argparse.Namespace) -> int:
    try:
        toolkit("lanewise nvcc").main(options.arguments)
    except _core.Error as error:
        print(error, file=sys.stderr)
    return 1
