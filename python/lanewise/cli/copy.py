"""Run a hardware copy on numbered data, and show which lane gets which element.

examples:
  lanewise copy XE_2D_U16x32x32_LD_V --shape 256x256
  lanewise copy ldmatrix.x4.trans --shape 16x16 --dtype float16 --svg fragment.svg
  lanewise copy --list
"""

import argparse
import re

import lanewise as lw
from lanewise.cli import outputs


def _pair(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(-?\d+)[x,] ?(-?\d+)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"expected two integers, as in 16x32 or 16,32, but got {text!r}")
    return int(match[1]), int(match[2])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("name", nargs="?", metavar="NAME", help="the copy")
    choice.add_argument("--list", action="store_true", help="name the copies")
    parser.add_argument(
        "--device", metavar="FILTER", help="the device, such as cpu or cuda:1; `lanewise devices` lists them"
    )
    parser.add_argument("--dtype", metavar="TYPE", help="the type of the elements, such as float16")
    parser.add_argument("--shape", type=_pair, metavar="ROWSxCOLUMNS", help="the shape of the row-major array")
    parser.add_argument("--origin", type=_pair, default=(0, 0), metavar="ROW,COLUMN", help="where the copy starts")
    parser.add_argument("--svg", metavar="FILE", help="also draw it there")


def main(options: argparse.Namespace) -> int:
    from lanewise.layout import copies, observe

    if options.list:
        print(*copies(), sep="\n")
        return 0
    try:
        picture = observe(
            options.name, dtype=options.dtype, shape=options.shape, origin=options.origin, device=options.device
        ).picture()
        if options.svg:
            picture.save(options.svg)
    except OSError as error:
        options.parser.error(outputs.complaint(error))
    except (lw.Error, TypeError, ValueError) as error:
        options.parser.error(str(error))
    picture.show()
    return 0
