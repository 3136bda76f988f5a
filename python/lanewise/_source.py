"""Finds a function's syntax tree, and makes sure that it is what Python compiled."""

import __future__

import ast
import contextlib
import dis
import functools
import importlib.util
import io
import linecache
import sys
import warnings
import weakref
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

_Definition = ast.FunctionDef | ast.Lambda
_Place = tuple[str, int]  # a function's name and first line

# Instructions that differ with where a function was compiled, as in a notebook's cell, and not with its text.
_INCIDENTAL = ("JUMP", "NOP", "EXTENDED_ARG", "PUSH_NULL", "RETURN_", "RESUME", "NOT_TAKEN")
_NAMING = frozenset(dis.hasname + dis.haslocal + dis.hasfree + dis.hasconst)

# What `find` gave in another process, for the functions that were pickled there.
received: weakref.WeakKeyDictionary[FunctionType, tuple[_Definition, list[str]] | str] = weakref.WeakKeyDictionary()


def find(function: FunctionType) -> tuple[_Definition, list[str]] | str:
    """The function's node and its lines from `co_firstlineno` on, or the reason why there are none."""
    if function in received:
        return received[function]
    code = function.__code__
    name = f"{code.co_name}()"
    seen_text = False
    for lines in _versions(code, function.__globals__):
        seen_text = seen_text or (bool(lines) and code.co_filename not in ("<stdin>", "<string>"))
        try:
            nodes = _matches(code, _excerpt(function, lines)) or _matches(code, "".join(lines))
        except (RecursionError, MemoryError):
            return f"the file of {name} nests too deeply for Python's ast module"
        if len(nodes) > 1 and not _has_columns(code):
            return "lambdas on one line cannot be told apart under PYTHONNODEBUGRANGES; give each a line of its own"
        if nodes:
            node = max(nodes, key=lambda each: each.col_offset)
            if isinstance(node, ast.AsyncFunctionDef):
                return f"{name} is async, which a kernel cannot be"
            return node, [line.rstrip("\r\n") for line in lines[code.co_firstlineno - 1 : node.end_lineno]]
    if seen_text:
        return f"the file of {name} has changed since it was imported; restart Python or reload the module"
    return (
        f"Python has no source for {name}, as for code from exec() or a pipe, or from a file that is gone; "
        "define it in a file or a notebook"
    )


def line_of(code: CodeType, module_globals: dict[str, Any], number: int) -> str:
    """A line of running code, or nothing if its text is no longer to be had."""
    for lines in _versions(code, module_globals):
        if not 0 < number <= len(lines):
            continue
        with contextlib.suppress(RecursionError, MemoryError):
            for other in _index("".join(lines), _flags(code))[1].get((code.co_name, code.co_firstlineno), []):
                if _is_same(other, code) or set() < _mentions(other, number) <= _mentions(code, number):
                    return lines[number - 1].rstrip("\r\n")
    return ""


def _versions(code: CodeType, module_globals: dict[str, Any]) -> Iterator[list[str]]:
    """Texts that `code` may have been compiled from, as lines with their ends."""
    path = code.co_filename
    if path == "<string>":
        yield from map(_split, sys.orig_argv[1:])  # python -c
    for _ in range(2):
        with contextlib.suppress(ValueError):  # It reads an archive's files as UTF-8, whatever they declare.
            yield linecache.getlines(path, module_globals)
            linecache.checkcache(path)
    with contextlib.suppress(AttributeError, ImportError, OSError, SyntaxError, ValueError):
        yield _split(importlib.util.decode_source(module_globals.get("__loader__").get_data(path)))  # type: ignore[union-attr]
    # Since Python 3.13 the prompt keeps its input. Before, readline's history has it.
    yield getattr(linecache, "_getlines_from_code", lambda _: [])(code)
    if readline := sys.modules.get("readline") if path == "<stdin>" else None:
        history = [f"{readline.get_history_item(k + 1)}\n" for k in range(readline.get_current_history_length())]
        for start in reversed(range(len(history))):
            end = next((k for k in range(start + 1, len(history)) if _starts_input(history, k)), len(history))
            if _starts_input(history, start) and code.co_name.strip("<>") in "".join(history[start:end]):
                yield history[start:end]


def _starts_input(history: list[str], index: int) -> bool:
    continues = history[index].startswith((" ", "\t", ")", "]", "#", "else:", "elif "))
    return not continues and not (index and history[index - 1].startswith("@"))


def _split(text: str) -> list[str]:
    """As Python's parser does. `str.splitlines` also splits at a form feed."""
    return io.StringIO(text, newline=None).readlines()


def _excerpt(function: FunctionType, lines: list[str]) -> str:
    """A guess at the function's text that compiles on its own, at the same lines. It saves parsing a long file."""
    code = function.__code__
    first, last = code.co_firstlineno, max(end or 0 for _, end, _, _ in code.co_positions())
    if code.co_name == "<lambda>" or not 0 < first <= last <= len(lines):
        return ""
    margin = lines[first - 1].removesuffix(lines[first - 1].lstrip())
    while last < len(lines) and (not lines[last].strip() or lines[last].startswith((margin + " ", margin + "\t"))):
        last += 1
    above = "\n" * (first - 1)
    if margin and above:
        above = f"{above[1:]}def _({', '.join(code.co_freevars)}):\n"
    # Python calls a function of an imported module with other instructions than a method.
    imports = [f"\nimport {name}" for name in code.co_names if isinstance(function.__globals__.get(name), ModuleType)]
    return "".join([above, *lines[first - 1 : last], *imports])


def _matches(code: CodeType, text: str) -> list[_Definition | ast.AsyncFunctionDef]:
    """The nodes in `text` that may be `code`. There are several where lambdas nest."""
    nodes, codes = _index(text, _flags(code))
    place = code.co_name, code.co_firstlineno
    fitting = [node for node in nodes.get(place, []) if not isinstance(node, ast.Lambda) or _covers(node.body, code)]
    if not fitting or any(_is_same(code, other) for other in codes.get(place, [])):
        return fitting
    skipped: set[int] = set()
    if any(name.startswith("@py") for nested in _nested(code) for name in nested.co_names):  # pytest's asserts
        asserts = [each for each in ast.walk(fitting[0]) if isinstance(each, ast.Assert)]
        skipped = {line for each in asserts for line in range(each.lineno, (each.end_lineno or 0) + 1)}
    alike = functools.partial(_essence, skipped_lines=skipped, with_columns=_has_columns(code))
    return fitting if alike(code) in map(alike, codes.get(place, [])) else []


def _flags(code: CodeType) -> int:
    return code.co_flags & __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT


@functools.lru_cache(maxsize=16)
def _index(
    text: str, flags: int
) -> tuple[dict[_Place, list[_Definition | ast.AsyncFunctionDef]], dict[_Place, list[CodeType]]]:
    """A file's function nodes and its code objects."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Importing the file has shown them.
            tree = ast.parse(text)
            module = compile(text, "", "exec", flags, dont_inherit=True)
    except (SyntaxError, ValueError):
        return {}, {}
    codes: dict[_Place, list[CodeType]] = {}
    for code in _nested(module):
        codes.setdefault((code.co_name, code.co_firstlineno), []).append(code)
    nodes: dict[_Place, list[_Definition | ast.AsyncFunctionDef]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            nodes.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first = node.decorator_list[0] if node.decorator_list else node
            nodes.setdefault((node.name, first.lineno), []).append(node)
    return nodes, codes


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _is_same(a: CodeType, b: CodeType) -> bool:
    """`a == b`, whose own time doubles with each level of inner functions."""

    def parts(code: CodeType) -> list[CodeType]:
        return [
            each.replace(co_consts=tuple(None if isinstance(value, CodeType) else value for value in each.co_consts))
            for each in _nested(code)
        ]

    return parts(a) == parts(b)


def _has_columns(code: CodeType) -> bool:
    return any(column is not None for _, _, column, _ in code.co_positions())


def _covers(body: ast.expr, code: CodeType) -> bool:
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    spans = [
        ((line, column), (end_line, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if line and end_line and column is not None and end_column
    ]
    # The instruction that returns may carry the position of the whole lambda.
    return all(start <= first and last <= end for first, last in spans[:-1] or spans)


def _essence(code: CodeType, skipped_lines: set[int], with_columns: bool) -> set[object]:
    """What a function does and where, in a form that is the same wherever its text is compiled."""
    essence: set[object] = {code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]}
    for nested in _nested(code):
        earlier = None
        for instruction in dis.get_instructions(nested):
            name = instruction.opname.replace("RETURN_CONST", "LOAD_CONST")  # one instruction in Python 3.12 and 3.13
            value, where = instruction.argval, instruction.positions
            if not where or not where.lineno or where.lineno in skipped_lines:
                continue
            # Python's own additions have no width, but in early releases of 3.12 nor has a lambda's constant result.
            if where.end_col_offset == 0 and not (instruction.opname == "RETURN_CONST" and value is not None):
                continue
            # `pass`, `break`, `continue` and `return` show only in their lengths.
            essence.add(where if with_columns else where.lineno)
            if name.startswith(_INCIDENTAL) or (value is None and name == "LOAD_CONST"):
                continue
            if instruction.opcode in dis.hasjrel or isinstance(value, CodeType):
                name, value = name.replace("FORWARD", "").replace("BACKWARD", ""), None
            step = name.replace("METHOD", "ATTR").removesuffix("_CHECK"), repr(value)
            essence.add((where if with_columns else (where.lineno, earlier), step))
            earlier = step
    return essence


def _mentions(code: CodeType, number: int) -> set[str]:
    """The names and constants on a line."""
    return {
        repr(each.argval)
        for each in dis.get_instructions(code)
        if each.opcode in _NAMING and each.positions and each.positions.lineno == number and each.argval is not None
    }
