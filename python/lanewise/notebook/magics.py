"""`%load_ext lanewise`: the tools as cell magics."""

import argparse
import contextlib
import shlex
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from IPython.core.error import UsageError
from IPython.display import display

import lanewise as lw
from lanewise._children import install_everywhere
from lanewise.cli.check import add_scope_arguments
from lanewise.cli.inspect import add_model_arguments
from lanewise.notebook import cuda_cells, reprs
from lanewise.notebook.cells import run_body

_Tool = Callable[[argparse.Namespace], contextlib.AbstractContextManager[Any]]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}\n{self.format_usage()}")


@contextlib.contextmanager
def _trace(options: argparse.Namespace) -> Iterator[lw.trace.Summary]:
    with lw.trace.record(options.output) if options.output else contextlib.nullcontext(), lw.trace.Summary() as summary:
        yield summary


def _register(shell: Any, name: str, description: str, tool: _Tool) -> argparse.ArgumentParser:
    parser = _Parser(prog=f"%%{name}", description=description, add_help=False)
    parser.add_argument("variable", nargs="?", metavar="NAME", help="also keep the report under this name")

    def magic(line: str, cell: str) -> Any:
        options = parser.parse_args(shlex.split(line, comments=True))
        if options.variable is not None and not options.variable.isidentifier():
            parser.error(f"{options.variable!r} is not a name for a variable")
        report = None
        try:
            with tool(options) as report:
                return run_body(shell, cell)
        finally:
            if report is not None:
                if options.variable:
                    shell.user_ns[options.variable] = report
                display(report)  # type: ignore[no-untyped-call]

    shell.register_magic_function(magic, "cell", name)
    magic.__doc__ = description
    return parser


def load(shell: Any) -> None:
    install_everywhere()
    reprs.register(shell.display_formatter.formatters["text/plain"])
    check = _register(
        shell,
        "check",
        "Report the bugs of the cell's kernels.",
        lambda o: lw.check(nonfinite=o.nonfinite, kernel=o.kernel, launches=o.launches),
    )
    add_scope_arguments(check)
    inspect = _register(
        shell, "inspect", "Say what to change in the cell's kernels.", lambda o: lw.inspect(sample=o.sample, gpu=o.gpu)
    )
    add_model_arguments(inspect)
    trace = _register(shell, "trace", "Sum up the cell's launches, copies and waits.", _trace)
    trace.add_argument("-o", "--output", metavar="FILE")
    cuda_cells.register(shell)
