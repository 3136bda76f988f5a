"""What the commands that run a user's program share: its arguments, and running it as `python` would."""

import argparse
import atexit
import contextlib
import importlib.machinery
import importlib.util
import io
import linecache
import multiprocessing
import os
import runpy
import shlex
import sys
import threading
import traceback
import types
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import lanewise as lw
from lanewise import _core
from lanewise._children import install_everywhere
from lanewise.cli import executable, outputs, pipes

INTERRUPTED = 130


def positive(text: str) -> int:
    if not 0 < int(text) < 2**63:
        raise argparse.ArgumentTypeError(f"expected a positive number, but got {text}")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] (SCRIPT | -m MODULE | PROGRAM) [ARGUMENT ...]"
    parser.add_argument(
        "--device", metavar="FILTER", help="the device, such as cpu or cuda:1; `lanewise devices` lists them"
    )
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module, as `python -m` does")
    parser.add_argument(
        "program",
        nargs=argparse.REMAINDER,
        metavar="SCRIPT",
        help="the program, or - for standard input, and then its arguments",
    )


def _choose_device(options: argparse.Namespace) -> None:
    if options.device is None:
        return
    try:
        lw.Device(options.device)
    except lw.Error as error:
        options.parser.error(str(error))
    # Through the environment, the choice reaches the program's threads and child processes.
    os.environ["LANEWISE_DEVICE"] = options.device


def execute(path: Path, module: types.ModuleType) -> None:
    module.__file__ = str(path.absolute())
    module.__loader__ = importlib.machinery.SourceFileLoader(module.__name__, module.__file__)
    exec(compile(path.read_bytes(), module.__file__, "exec", dont_inherit=True), vars(module))


def _run_file(path: Path) -> None:
    """Unlike runpy, leaves the program in place as `__main__`, for its threads and exit handlers."""
    sys.modules["__main__"] = types.ModuleType("__main__")
    execute(path, sys.modules["__main__"])


def _run_standard_input() -> None:
    text = importlib.util.decode_source(sys.stdin.buffer.read())
    linecache.cache["<stdin>"] = len(text), None, io.StringIO(text).readlines(), "<stdin>"
    sys.modules["__main__"] = types.ModuleType("__main__")
    exec(compile(text, "<stdin>", "exec", dont_inherit=True), vars(sys.modules["__main__"]))


def _without_our_frames(frames: types.TracebackType | None) -> types.TracebackType | None:
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith(("lanewise.cli.", "runpy")):
        frames = frames.tb_next
    return frames


def show_exception(error: Exception) -> None:
    """As Python shows one that ends a program, except that no control in the source reaches the terminal."""
    error = error.with_traceback(_without_our_frames(error.__traceback__))
    text = "".join(traceback.format_exception(error))
    if sys.excepthook is sys.__excepthook__ and outputs.printable_lines(text) != text:
        print(outputs.printable_lines(text), end="", file=sys.stderr)
    else:
        sys.excepthook(type(error), error, error.__traceback__)


def _keep_warnings_printable() -> None:
    """Python quotes the line that a warning is about."""
    plain = warnings.formatwarning
    if plain.__module__ != __name__:
        warnings.formatwarning = lambda *details, **more: outputs.printable_lines(plain(*details, **more))


def _module_exists(name: str) -> bool:
    return bool(name) and name[0] != "." and importlib.util.find_spec(name.partition(".")[0]) is not None


def _remark_on_late_options(options: argparse.Namespace, program: Path) -> None:
    """An option of ours that follows the program goes to it. That is meant, if the program has the word in it."""
    ours = options.parser._option_string_actions.keys() - {"-h", "--help", "-m", "-x"}
    late = [flag for word in options.program[1:] if (flag := word.partition("=")[0]) in ours]
    if not late or options.program[0] == "--" or options.is_module:
        return
    with contextlib.suppress(OSError):
        text = program.read_bytes() if program.is_file() else b""
        if flag := next((flag for flag in late if flag.encode() not in text), None):
            name = outputs.printable_lines(options.program[0])
            outputs.say(options, f"note: {flag} goes to {name}, which it follows; lanewise's own options come before")


def prepare(options: argparse.Namespace) -> list[str]:
    """Chooses the device, makes sure that the program exists, and returns its `sys.argv`."""
    sys.argv = options.program[options.program[:1] == ["--"] :]
    if not sys.argv:
        options.parser.error("name a script, or a module after -m")
    name = sys.argv[0]
    path = Path(name)
    sys.path[0:1] = [str(Path.cwd() if options.is_module else path.resolve().parent)]
    _choose_device(options)
    install_everywhere()
    _keep_warnings_printable()
    is_prepared = "executable" in options
    options.executable = None if options.is_module else executable.find(name)
    if not (_module_exists(name) if options.is_module else name == "-" or path.exists() or options.executable):
        options.parser.error(f"there is no {'module' if options.is_module else 'file'} named {name!r}")
    if path.suffix == ".cu" and not options.is_module and not options.executable:
        steps = f"lanewise nvcc {shlex.quote(name)} -o {shlex.quote(path.stem)}"
        steps += f" && {options.parser.prog} {shlex.quote(f'./{path.stem}')}"
        options.parser.error(f"{name!r} is CUDA C++, which must be built first\nhelp: {steps}")
    if not is_prepared:
        _remark_on_late_options(options, Path(options.executable or name))
    return list(sys.argv)


def run(options: argparse.Namespace, attend: Callable[[], bool] = lambda: True) -> int:
    """Returns 1 if the program raises. If it calls `sys.exit`, that passes through. `attend` is for an executable."""
    name = prepare(options)[0]
    if options.executable:
        return executable.run(options, options.executable, sys.argv, attend)
    path = Path(name)
    try:
        if options.is_module:
            runpy.run_module(name, run_name="__main__", alter_sys=True)
        elif name == "-":
            _run_standard_input()
        elif path.is_dir() or zipfile.is_zipfile(path):
            runpy.run_path(name, run_name="__main__")
        else:
            _run_file(path)
    except Exception as error:
        if isinstance(error, BrokenPipeError) and pipes.drop_closed():
            return pipes.STATUS
        show_exception(error)
        return 1
    return 0


def status_of(exit_: SystemExit) -> int:
    """As Python takes it, except that a failure such as 256 does not wrap round to success."""
    if exit_.code is None or isinstance(exit_.code, int):
        return (exit_.code % 256 or 1) if exit_.code else 0
    print(exit_.code, file=sys.stderr)
    return 1


def run_to_end(
    options: argparse.Namespace, end: Callable[[int], int], attend: Callable[[], bool] = lambda: True
) -> int:
    """Runs the program, its threads, its workers and its exit handlers, which may all launch kernels, and then `end`.

    That gets the program's exit status and returns the command's. After Ctrl-C it is called too.
    """
    status, process = INTERRUPTED, os.getpid()

    def end_tool() -> None:
        nonlocal status
        os._exit = plain_exit
        if os.getpid() == process:
            own, status = status, 1  # which stays if `end` raises
            sys.stdout = stdout
            pipes.forgive()
            of_work = _core.shut_down(own == INTERRUPTED)
            status = end(own or of_work)

    def exit_at_once(own: int) -> NoReturn:
        """`os._exit(0)` would skip the report, and hide its findings behind success."""
        nonlocal status
        status = own
        try:
            end_tool()
            if os.getpid() == process:
                sys.stdout.flush()
        finally:
            plain_exit(status)

    stdout, plain_exit = sys.stdout, os._exit
    os._exit = exit_at_once  # type: ignore[assignment]
    # Handlers run last in, first out: so after the program's, and before lanewise shuts down.
    atexit.register(end_tool)
    try:
        try:
            own = run(options, attend)
        except SystemExit as exit_:
            own = status_of(exit_)
        threading._shutdown()  # type: ignore[attr-defined]
        for child in multiprocessing.active_children() if os.getpid() == process else ():
            if not child.daemon:
                child.join()
    except KeyboardInterrupt:
        atexit.unregister(end_tool)
        end_tool()
        raise
    status = own
    atexit._run_exitfuncs()
    return status
