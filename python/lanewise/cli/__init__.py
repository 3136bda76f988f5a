"""The `lanewise` command. Each command is a module with a docstring, `add_arguments(parser)` and `main(options)`."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

import lanewise as lw
from lanewise.cli import (
    check,
    completion,
    copy,
    dap,
    debug,
    devices,
    emit,
    inspect,
    nvcc,
    outputs,
    pipes,
    run,
    solve,
    trace,
)

COMMANDS = {
    "run": run,
    "debug": debug,
    "dap": dap,
    "check": check,
    "inspect": inspect,
    "copy": copy,
    "trace": trace,
    "solve": solve,
    "emit": emit,
    "nvcc": nvcc,
    "devices": devices,
    "completion": completion,
}
EXAMPLES = """\
examples:
  lanewise run train.py --epochs 3
  lanewise debug train.py
  lanewise check train.py
  lanewise inspect --html report.html train.py
  lanewise copy ldmatrix.x4.trans
  lanewise trace -o timeline.json train.py
  lanewise solve 4000
  lanewise emit blur.py --target cuda -o generated
  lanewise nvcc app.cu -o app
  lanewise devices
"""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(outputs.printable_lines(message))


class PrintFolder(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(self.const)
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    keep_lines = argparse.RawDescriptionHelpFormatter
    parser = Parser(
        prog="lanewise",
        description="Run, check, debug, inspect and trace GPU kernels, with or without a GPU.",
        epilog=EXAMPLES,
        formatter_class=keep_lines,
    )
    parser.add_argument("--version", action="version", version=f"lanewise {lw.__version__}")
    for flag, folder, contents in (
        ("--cmake-dir", lw.get_cmake_dir(), "the CMake package"),
        ("--include-dir", lw.get_include(), "the C and C++ headers"),
    ):
        parser.add_argument(flag, action=PrintFolder, nargs=0, const=folder, help=f"print the folder of {contents}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parser.set_defaults(root_parser=parser, commands_by_name=commands.choices)
    for name, module in COMMANDS.items():
        summary, _, examples = (module.__doc__ or "").partition("\n\n")
        command = commands.add_parser(
            name, help=summary, description=summary, epilog=examples, formatter_class=keep_lines, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(main=module.main, parser=command)
    return parser


def _serve(arguments: Sequence[str]) -> int:
    parser = build_parser()
    if not arguments:
        parser.print_help(sys.stderr)
        return 2
    if arguments[0].endswith(".py"):
        parser.error(f"a command comes before the script, as in `lanewise run {arguments[0]}`")
    options = parser.parse_args(arguments)
    status: int = options.main(options)
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return _serve(sys.argv[1:] if arguments is None else arguments)
    except BrokenPipeError:
        if not pipes.drop_closed():
            raise
        return pipes.STATUS
    finally:
        pipes.flush()
