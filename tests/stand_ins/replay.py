"""Runs the small programs in programs/, and writes down what each gives.

    python replay.py cupy > recorded/cupy.jsonl      on a GPU, with the real libraries and numba-cuda
    lanewise run replay.py cupy                      with the stand-ins

A file of programs starts with what they share. Below its line of dashes, a program is a line, with any indented lines
after it. Its outcome is the value of its last expression, or the kind of exception that it raises.
"""

import ast
import json
import re
import sys
import textwrap
import warnings
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent


def programs(library):
    """The module that they share, and their texts."""
    shared, rest = re.split(r"^-{10,}\n", (HERE / "programs" / f"{library}.txt").read_text(), flags=re.MULTILINE)
    return shared, [text.rstrip() for text in re.findall(r"^[^\s#].*\n(?: .*\n)*", rest, re.MULTILINE)]


def described(value):
    package = type(value).__module__.partition(".")[0]
    if package == "cupy" and hasattr(value, "ndim"):
        return {"cupy": described(value.get())}
    if package == "cupyx":
        return {f"cupyx {type(value).__name__}": described(value.toarray())}
    if package == "torch" and hasattr(value, "ndim"):
        return {f"torch {value.device} {value.dtype} {tuple(value.shape)}": described(value.tolist())}
    if isinstance(value, np.ndarray | np.generic):
        return {f"{type(value).__name__} {value.dtype} {value.shape}": described(value.tolist())}
    if isinstance(value, tuple | list):
        return [described(each) for each in value]
    if isinstance(value, complex):
        return [value.real, value.imag]
    return value if isinstance(value, int | float | str | None) else str(value)


def outcome(shared, text):
    first, _, rest = text.partition("\n")
    *statements, last = ast.parse(f"{first}\n{textwrap.dedent(rest)}").body
    names = dict(shared)
    names.update(shared["fresh"]())
    try:
        exec(compile(ast.Module(statements, []), "<program>", "exec"), names)
        if not isinstance(last, ast.Expr):
            return exec(compile(ast.Module([last], []), "<program>", "exec"), names)
        return described(eval(compile(ast.Expression(last.value), "<program>", "eval"), names))
    except Exception as error:
        print(f"{text}\n    {type(error).__name__}: {str(error)[:200]}", file=sys.stderr)
        return {"raises": next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins")}


def main(library, part="0", parts="1"):
    warnings.simplefilter("ignore")
    np.row_stack = np.vstack  # numba-cuda 0.30 asks for a name that NumPy 2.5 removed
    source, texts = programs(library)
    shared = {"__name__": "shared"}
    exec(source, shared)
    for text in texts[int(part) :: int(parts)]:
        print(json.dumps({text: outcome(shared, text)}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
