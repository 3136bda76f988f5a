"""Finds a function's syntax tree, and makes sure that it is what Python compiled."""

import ast
import dis
import functools
import linecache
import warnings
import weakref
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

_Definition = ast.FunctionDef | ast.Lambda

# Instructions that differ with where a function was compiled, as in a notebook's cell, and not with its text.
_INCIDENTAL = ("JUMP", "NOP", "EXTENDED_ARG", "PUSH_NULL", "RETURN_", "RESUME", "NOT_TAKEN")

# What `find` gave in another process, for the functions that were pickled there.
received: weakref.WeakKeyDictionary[FunctionType, tuple[_Definition, list[str]] | str] = weakref.WeakKeyDictionary()


def find(function: FunctionType) -> tuple[_Definition, list[str]] | str:
    """The function's node and its lines from `co_firstlineno` on, or the reason why there are none."""
    if function in received:
        return received[function]
    code = function.__code__
    seen_text = False
    for refresh in (False, True):
        if refresh:
            linecache.checkcache(code.co_filename)
        lines = [line.rstrip("\r\n") for line in linecache.getlines(code.co_filename, function.__globals__)]
        seen_text = seen_text or bool(lines)
        try:
            node = _match(code, _excerpt(function, lines)) or _match(code, "\n".join(lines))
        except RecursionError:
            return f"the file of {code.co_name}() nests too deeply for Python's ast module"
        if isinstance(node, ast.AsyncFunctionDef):
            return f"{code.co_name}() is async, which a kernel cannot be"
        if node:
            return node, lines[code.co_firstlineno - 1 : node.end_lineno]
    if seen_text:
        return f"the file of {code.co_name}() has changed since it was imported; restart Python or reload the module"
    return (
        f"Python has no source for {code.co_name}(), as for code from exec(), python -c or the plain prompt; "
        "define it in a file or a notebook"
    )


def _excerpt(function: FunctionType, lines: list[str]) -> str:
    """A guess at the function's text that compiles on its own, at the same lines. It saves parsing a long file."""
    code = function.__code__
    first, last = code.co_firstlineno, max(end or 0 for _, end, _, _ in code.co_positions())
    if code.co_name == "<lambda>" or not 0 < first <= last <= len(lines):
        return ""
    margin = lines[first - 1].removesuffix(lines[first - 1].lstrip())
    while last < len(lines) and (not lines[last].strip() or lines[last].startswith((margin + " ", margin + "\t"))):
        last += 1
    above = [""] * (first - 1)
    if margin and above:
        above[-1] = f"def _({', '.join(code.co_freevars)}):"
    # Python calls a function of an imported module with other instructions than a method.
    imports = [f"import {name}" for name in code.co_names if isinstance(function.__globals__.get(name), ModuleType)]
    return "\n".join(above + lines[first - 1 : last] + imports)


def _match(code: CodeType, text: str) -> _Definition | ast.AsyncFunctionDef | None:
    nodes, codes = _index(text)
    key = code.co_name, code.co_firstlineno
    # Lambdas may share a line. The innermost that covers all the instructions is the one.
    fitting = [node for node in nodes.get(key, []) if not isinstance(node, ast.Lambda) or _covers(node.body, code)]
    if not fitting:
        return None
    node = max(fitting, key=lambda each: each.col_offset)
    if code in codes.get(key, []):
        return node
    # pytest rewrites assert statements, and python -O drops them.
    asserts = [each for each in ast.walk(node) if isinstance(each, ast.Assert)]
    skipped = {line for each in asserts for line in range(each.lineno, (each.end_lineno or 0) + 1)}
    wanted = _essence(code, skipped)
    return node if any(_essence(other, skipped) == wanted for other in codes.get(key, [])) else None


@functools.lru_cache(maxsize=16)
def _index(
    text: str,
) -> tuple[dict[tuple[str, int], list[_Definition | ast.AsyncFunctionDef]], dict[tuple[str, int], list[CodeType]]]:
    """A file's function nodes and their code objects, by name and first line."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Importing the file has shown them.
            tree = ast.parse(text)
            module = compile(text, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError):
        return {}, {}
    nodes: dict[tuple[str, int], list[_Definition | ast.AsyncFunctionDef]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            nodes.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first = node.decorator_list[0] if node.decorator_list else node
            nodes.setdefault((node.name, first.lineno), []).append(node)
    codes: dict[tuple[str, int], list[CodeType]] = {}
    for code in _nested(module):
        codes.setdefault((code.co_name, code.co_firstlineno), []).append(code)
    return nodes, codes


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _covers(body: ast.expr, code: CodeType) -> bool:
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    spans = [
        ((line, column), (end_line, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if line and end_line and column is not None and end_column
    ]
    # The instruction that returns may carry the position of the whole lambda.
    return all(start <= first and last <= end for first, last in spans[:-1] or spans)


def _essence(code: CodeType, skipped_lines: set[int]) -> set[object]:
    """What a function does and where, in a form that is the same wherever its text is compiled."""
    essence: set[object] = {code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]}
    for nested in _nested(code):
        for instruction in dis.get_instructions(nested):
            name, value, where = instruction.opname, instruction.argval, instruction.positions
            if not where or not where.end_col_offset or where.lineno in skipped_lines or name.startswith(_INCIDENTAL):
                continue
            if value is None and name == "LOAD_CONST":
                continue
            if instruction.opcode in dis.hasjrel or isinstance(value, CodeType):
                name, value = name.replace("FORWARD", "").replace("BACKWARD", ""), None
            essence.add((where.lineno, name.replace("METHOD", "ATTR").removesuffix("_CHECK"), repr(value)))
    return essence
