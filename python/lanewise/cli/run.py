"""Run a program that was written for numba.cuda, SYCL, Pyccel, CuPy or PyCUDA, unchanged.

examples:
  lanewise run train.py --epochs 3         what follows the script goes to it
  lanewise run --device cpu train.py       on the CPU, even where there is a GPU
  lanewise run -m package.module
"""

import argparse

from lanewise.cli import script

add_arguments = script.add_arguments


def main(options: argparse.Namespace) -> int:
    return script.run(options)
