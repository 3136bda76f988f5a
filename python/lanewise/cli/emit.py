"""Translate a file's kernels that declare their types into CUDA C++ or OpenCL C, with launchers for the host.

examples:
  lanewise emit blur.py --target cuda -o generated       writes generated/blur.cu and generated/blur.h
  lanewise emit blur.py --target opencl -o generated     writes generated/blur.cl
"""

import argparse
import inspect
import sys
import types
from pathlib import Path

import lanewise as lw
from lanewise import _core
from lanewise._core import printable
from lanewise._outputs import EMITTED, Output
from lanewise.cli import outputs, script

_HOW_TO_DECLARE = 'give it a signature, as in @cuda.jit("void(float32[::1], int64)"), or use Pyccel\'s annotations'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE.py",
        help="the kernels' file, which is imported, so its `__main__` block does not run",
    )
    parser.add_argument(
        "--target", choices=("cuda", "opencl"), default="cuda", help="the language to write; default: cuda"
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=Path(), metavar="FOLDER", help="where to write; default: this folder"
    )


def _import(path: Path) -> types.ModuleType:
    module = types.ModuleType("_main" if path.stem == "__main__" else path.stem)
    sys.modules.setdefault(module.__name__, module)
    sys.argv = [str(path)]
    sys.path[0:1] = [str(path.resolve().parent)]
    lw.install()
    script.execute(path, module)
    return module


def _kernels_of(module: types.ModuleType) -> dict[str, lw.Kernel]:
    """Each under one name: its own if the file has it under that. Those that it merely imports are left out."""
    names: dict[lw.Kernel, str] = {}
    for name, value in vars(module).items():
        if not isinstance(value, lw.Kernel) or value.options.get("device"):
            continue
        home = value.py_func.__globals__
        is_imported = home is not vars(module) and home.get(value.__name__) is value
        if not is_imported and (value not in names or name == value.__name__):
            names[value] = name
    return {name: kernel for kernel, name in names.items()}


def _overloads_of(kernel: lw.Kernel) -> list[_core.Overload]:
    takes_nothing = kernel.py_func.__code__.co_argcount == 0
    return list(dict.fromkeys(map(kernel.compile, kernel.declared_signatures or [()] * takes_nothing)))


def _translate(path: Path, target: str) -> list[tuple[str, str]]:
    if printable(path.name) != path.name:
        raise lw.Error(
            f"error: the name {printable(path.name)} holds controls, or bytes that are not text\nhelp: rename the file"
        )
    module = _import(path)
    kernels = {name: _overloads_of(kernel) for name, kernel in _kernels_of(module).items()}
    typed = [(name, overloads) for name, overloads in kernels.items() if overloads]
    untyped = ", ".join(name for name, overloads in kernels.items() if not overloads)
    shown = printable(str(path))
    if not kernels:
        raise lw.Error(f"error: {shown} has no kernel among its global names")
    if not typed:
        raise lw.Error(f"error: no kernel of {shown} declares its types: {untyped}\nhelp: {_HOW_TO_DECLARE}")
    if untyped:
        print(f"note: left out for declaring no types: {untyped}\nhelp: {_HOW_TO_DECLARE}", file=sys.stderr)
    return _core.emit(target, path.name, path.stem, inspect.cleandoc(module.__doc__ or ""), typed)


def main(options: argparse.Namespace) -> int:
    if not options.file.is_file():
        options.parser.error(f"there is no file named {str(options.file)!r}")
    folder = options.output.absolute()  # The file may change the current one.
    try:
        files = _translate(options.file, options.target)
    except lw.Error as error:
        print(error, file=sys.stderr)
        return 1
    except SystemExit as exit_:
        status = script.status_of(exit_)
        outputs.say(
            options, "error: the file exits as it is imported\nhelp: put that under `if __name__ == '__main__':`"
        )
        return status or 1
    except Exception as error:
        script.show_exception(error)
        return 1
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # All are claimed first, so that a header never parts from its source.
        for output, (name, text) in zip([Output(folder / name, EMITTED) for name, _ in files], files):
            output.write(text)
            print(printable(str(options.output / name)))
    except OSError as error:
        options.parser.error(outputs.complaint(error))
    return 0
