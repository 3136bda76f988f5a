"""Time the linear solvers side by side.

examples:
  lanewise solve                           A = I + X'X, for a random X of 11 x 1000
  lanewise solve 4000 20 --only cg-cpp --only scipy
  lanewise solve --matrix bcsstk17.mtx.gz --jacobi --plot convergence.png
  mpirun -n 4 lanewise solve 16384 --trace ranks.json
"""

import argparse
import importlib.util
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lanewise._outputs import PLOT, SOLVER_TIMES, TIMELINE
from lanewise.cli import outputs

DEFAULT_N, DEFAULT_RANK = 1000, 11
PLOT_SUFFIXES = ("", ".png", ".svg", ".pdf", ".jpg")


def at_least(least: int, kind: type = int) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        value = kind(text)
        if not least <= value < (2**31 if kind is int else math.inf):
            raise argparse.ArgumentTypeError(f"{text} is out of range: it must be at least {least}, and not huge")
        return value

    return number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("n", metavar="N", nargs="?", type=at_least(1), help=f"unknowns; default: {DEFAULT_N}")
    add(
        "rank",
        metavar="RANK",
        nargs="?",
        type=at_least(0),
        default=DEFAULT_RANK,
        help="rows of X; default: %(default)s",
    )
    add("--matrix", metavar="FILE", type=Path, help="read A from Matrix Market (also gzipped), .npy or .npz")
    add(
        "--only",
        metavar="SOLVER",
        action="append",
        help="run only this, such as cg-cpp, chebyshev-python or scipy; may be repeated",
    )
    add("--device", metavar="FILTER", help="the device, such as cpu or cuda:1; `lanewise devices` lists them")
    add(
        "--dtype", choices=["float32", "float64"], help="the precision; default: float64, unless the file holds float32"
    )
    add("--rtol", type=at_least(0, float), help="the tolerance, relative to |b|; default: 1e-10, or 1e-5 in float32")
    add("--maxiter", metavar="COUNT", type=at_least(1), help="the most iterations; default: ten for each unknown")
    add("--jacobi", action="store_true", help="precondition with A's diagonal")
    add(
        "--bounds",
        metavar=("SMALLEST", "LARGEST"),
        nargs=2,
        type=float,
        help="the extreme eigenvalues, for Chebyshev; default: estimated",
    )
    add("--seed", type=at_least(0), default=0, help="the seed of X and b; default: %(default)s")
    add("--json", metavar="FILE", type=Path, help="also write the results as JSON")
    add("--plot", metavar="FILE", type=Path, nargs="?", const=Path("convergence.png"), help="draw the convergence")
    add("--trace", metavar="FILE", type=Path, help="record a timeline; under mpirun, one for all ranks")


def main(options: argparse.Namespace) -> int:
    from lanewise.solvers._runner import contenders, session

    refuse = options.parser.error
    if options.matrix is not None and options.n is not None:
        refuse("give N or --matrix, not both")
    options.n = options.n or DEFAULT_N
    names = [contenders.name_of(solver) for solver in contenders.SOLVERS]
    for name in options.only or ():
        if name not in names:
            refuse(f"there is no solver {name!r}: expected one of {', '.join(names)}")
    if options.plot is not None and options.plot.suffix.lower() not in PLOT_SUFFIXES:
        refuse(f"the name of a plot must end in one of {' '.join(PLOT_SUFFIXES).strip()}, but is {options.plot}")
    if options.plot is not None and importlib.util.find_spec("matplotlib") is None:
        refuse("--plot needs Matplotlib\nhelp: pip install 'lanewise[solvers]'")
    wanted = (options.json, SOLVER_TIMES), (options.plot, PLOT), (options.trace, TIMELINE)
    options.json, options.plot, options.trace = outputs.claim(options, *wanted)
    with outputs.beside(options.json, options.plot, options.trace):
        return session.run(options)
