"""What the commands that run a user's program share: its arguments, and running it as `python` would."""

import argparse
import importlib.machinery
import importlib.util
import os
import runpy
import sys
import threading
import types
import zipfile
from pathlib import Path

import lanewise as lw
from lanewise._install import install_in_spawned_processes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] (SCRIPT | -m MODULE) [ARGUMENT ...]"
    parser.add_argument("--device", metavar="FILTER", help="such as cpu or cuda:1; `lanewise devices` lists them")
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module, as `python -m` does")
    parser.add_argument("program", nargs=argparse.REMAINDER, metavar="SCRIPT", help="the program, then its arguments")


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


def _without_our_frames(traceback: types.TracebackType | None) -> types.TracebackType | None:
    while traceback and traceback.tb_frame.f_globals.get("__name__", "").startswith(("lanewise.cli.", "runpy")):
        traceback = traceback.tb_next
    return traceback


def show_exception(error: Exception) -> None:
    """As Python shows one that ends a program."""
    error = error.with_traceback(_without_our_frames(error.__traceback__))
    sys.excepthook(type(error), error, error.__traceback__)


def _module_exists(name: str) -> bool:
    return bool(name) and name[0] != "." and importlib.util.find_spec(name.partition(".")[0]) is not None


def prepare(options: argparse.Namespace) -> list[str]:
    """Chooses the device, makes sure that the program exists, and returns its `sys.argv`."""
    sys.argv = options.program[options.program[:1] == ["--"] :]
    if not sys.argv:
        options.parser.error("name a script, or a module after -m")
    name = sys.argv[0]
    path = Path(name)
    sys.path[0:1] = [str(Path.cwd() if options.is_module else path.resolve().parent)]
    _choose_device(options)
    lw.install()
    install_in_spawned_processes()
    if not (_module_exists(name) if options.is_module else path.exists()):
        options.parser.error(f"there is no {'module' if options.is_module else 'file'} named {name!r}")
    return list(sys.argv)


def run(options: argparse.Namespace) -> int:
    """Returns 1 if the program raises. If it calls `sys.exit`, that passes through."""
    name = prepare(options)[0]
    path = Path(name)
    try:
        if options.is_module:
            runpy.run_module(name, run_name="__main__", alter_sys=True)
        elif path.is_dir() or zipfile.is_zipfile(path):
            runpy.run_path(name, run_name="__main__")
        else:
            _run_file(path)
    except Exception as error:
        show_exception(error)
        return 1
    return 0


def run_to_end(options: argparse.Namespace) -> int:
    """Runs the program and its threads to their end. Only a failing `sys.exit` passes through."""
    try:
        status = run(options)
    except SystemExit as exit_:
        if exit_.code not in (None, 0):
            raise
        status = 0
    for thread in threading.enumerate():
        # An executor's idle workers end only with the interpreter.
        if thread is not threading.current_thread() and not thread.daemon and "PoolExecutor" not in thread.name:
            thread.join()
    return status


def writable(options: argparse.Namespace, path: Path | None) -> Path | None:
    """Fails before a long run and not after it. The result stays right if the program changes its folder."""
    if path is None:
        return None
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        options.parser.error(f"cannot write the file {str(path)!r}")
    return path.absolute()
