"""What the program itself does for a debugger: it lists its frames, and turns an expression into a kernel."""

import ast
import dis
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from lanewise import _source, cuda

RESULT = "__result__"
_MOST_FRAMES = 200
_OUR_FILES = (f"{Path(__file__).parent}/", "<frozen ")
_UNSEEN = "the debugger does not see a variable that may be None, nor a range, a slice, a function or a work-item"


def is_traced() -> bool:
    return "TracerPid:\t0\n" not in Path("/proc/self/status").read_text(errors="replace")


def host_frames() -> list[tuple[str, str, int]]:
    """The user's own, innermost first."""
    frames: list[tuple[str, str, int]] = []
    frame: Any = sys._getframe()
    while frame is not None and len(frames) < _MOST_FRAMES:
        is_our_command = frame.f_back is None and frame.f_code.co_filename.endswith("/lanewise")
        if not is_our_command and not frame.f_code.co_filename.startswith(_OUR_FILES):
            frames.append((frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno or 0))
        frame = frame.f_back
    return frames


def _globals_read(code: CodeType) -> Iterator[str]:
    yield from (each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals_read(inner)


class Scope:
    """The names around a function. Those that it reads keep the values that were compiled in."""

    def __init__(self, function: FunctionType) -> None:
        self.globals = function.__globals__
        self.locals = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
        captured = {name: self.globals[name] for name in _globals_read(function.__code__) if name in self.globals}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            if cell != type(cell)():  # It is not empty.
                captured[name] = cell.cell_contents
        self.captured = {name: value.copy() if type(value) is np.ndarray else value for name, value in captured.items()}


def _standard_names() -> dict[str, Any]:
    positions = {name: getattr(cuda, name) for name in ("threadIdx", "blockIdx", "blockDim", "gridDim")}
    # The extension writes the last two, which no name of the user's can hide.
    return {**positions, "cuda": cuda, "math": math, "np": np, "__cuda__": cuda, "__np__": np}


def expression_kernel(
    text: str, scope: Scope | None, variables: list[str], debug: bool, fastmath: bool
) -> tuple[FunctionType, list[int]]:
    """A function that gives the value to `RESULT`, and which of the `variables` it takes."""
    nodes = list(ast.walk(ast.parse(text, mode="eval")))
    mentioned = {node.id for node in nodes if isinstance(node, ast.Name)}
    mentioned -= {node.arg for node in nodes if isinstance(node, ast.arg) and node.arg not in variables}
    used = [index for index, name in enumerate(variables) if name in mentioned]
    namespace = _standard_names() | (scope.globals | scope.captured if scope else {})
    if scope and (unseen := (scope.locals & mentioned) - set(variables)):
        raise NameError(f"the name '{min(unseen)}' is not defined\nhelp: {_UNSEEN}")
    lines = [f"def expression({', '.join(variables[index] for index in used)}):", f"    {RESULT} = ({text})"]
    tree = ast.parse("\n".join(lines))
    code = next(each for each in compile(tree, "<debugger>", "exec").co_consts if isinstance(each, CodeType))
    function = FunctionType(code, namespace)
    vars(function).update(options={"debug": debug, "fastmath": fastmath}, signatures=())
    assert isinstance(tree.body[0], ast.FunctionDef)
    _source.received[function] = tree.body[0], lines
    return function, used
