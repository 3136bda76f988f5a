"""Finds a function's syntax tree: the one, of all that it may have come from, that compiles to its code again."""

import __future__

import ast
import contextlib
import copy
import functools
import importlib.util
import inspect
import io
import linecache
import os
import pickle
import sys
import warnings
import weakref
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

from lanewise import _generated, _trees
from lanewise._generated import nested

_Definition = ast.FunctionDef | ast.Lambda
_Candidate = _Definition | ast.AsyncFunctionDef
_Place = tuple[str, int]  # a function's name and first line

# What `find` gave in another process, for the functions that were pickled there.
received: weakref.WeakKeyDictionary[FunctionType, tuple[_Definition, list[str]] | str] = weakref.WeakKeyDictionary()


def find(function: FunctionType) -> tuple[_Definition, list[str]] | str:
    """The function's node and its lines from `co_firstlineno` on, or the reason why there are none."""
    if function in received:
        return received[function]
    code = function.__code__
    name = f"{code.co_name}()"
    for version in _versions(code, function.__globals__):
        try:
            if isinstance(version, bytes):
                nodes = _Unit.of(version).definitions_of(code)
            else:
                texts = _excerpt(function, version), "".join(version)
                nodes = next(filter(None, (_Unit.of(text).definitions_of(code) for text in texts)), [])
        except (RecursionError, MemoryError):
            return f"the file of {name} nests too deeply for Python's ast module"
        if not nodes:
            continue
        if len(nodes) > 1 and (not _has_columns(code) or len({each.col_offset for each in nodes}) < len(nodes)):
            return "functions on one line cannot be told apart without their columns; give each a line of its own"
        node = max(nodes, key=lambda each: each.col_offset)
        if isinstance(node, ast.AsyncFunctionDef):
            return f"{name} is async, which a kernel cannot be"
        if isinstance(version, bytes):
            return _trees.with_text(copy.deepcopy(node), code.co_firstlineno)
        return node, [line.rstrip("\r\n") for line in version[code.co_firstlineno - 1 : node.end_lineno]]
    if code.co_filename == "<stdin>":
        return f"Python keeps no source for {name}, which was piped to it; pipe it to `lanewise run -`"
    if code.co_filename != "<string>" and linecache.getlines(code.co_filename):
        return f"the file of {name} has changed since it was imported; restart Python or reload the module"
    return f"Python has no source for {name}: its file is gone, or it was generated before lanewise was imported"


def line_of(code: CodeType, module_globals: dict[str, Any], number: int) -> str:
    """A line of running code, or nothing if its text is no longer to be had."""
    for version in _versions(code, module_globals):
        with contextlib.suppress(RecursionError, MemoryError):
            if isinstance(version, list) and 0 < number <= len(version) and _Unit.of("".join(version)).parts(code):
                return version[number - 1].rstrip("\r\n")
    return ""


def _versions(code: CodeType, module_globals: dict[str, Any]) -> Iterator[list[str] | bytes]:
    """What `code` may have been compiled from: texts, as lines with their ends, and pickled trees."""
    path = code.co_filename
    for _ in range(2):
        with contextlib.suppress(ValueError):  # It reads an archive's files as UTF-8, whatever they declare.
            yield linecache.getlines(path, module_globals)
            linecache.checkcache(path)
    with contextlib.suppress(AttributeError, ImportError, OSError, SyntaxError, ValueError):
        yield _decoded(module_globals.get("__loader__").get_data(path))  # type: ignore[union-attr]
    for contents, is_tree in _generated.inputs(code):
        if is_tree:
            yield contents
            continue
        # Python hands on a `str` as UTF-8 whatever it declares, and `bytes` as they are.
        yield _split(contents.decode(errors="replace"))
        with contextlib.suppress(SyntaxError, ValueError):
            yield _decoded(contents)
    # The rest was compiled before lanewise was imported, or with an audit event that has no text.
    if path == "<string>":
        yield from map(_split, sys.orig_argv[1:])  # python -c
    yield getattr(linecache, "_getlines_from_code", lambda _: [])(code)  # the prompt, since Python 3.13
    if path == "<stdin>":
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            yield _decoded(os.pread(0, os.fstat(0).st_size, 0))
        yield from _typed_at_the_prompt(code)


def _typed_at_the_prompt(code: CodeType) -> Iterator[list[str]]:
    """Before Python 3.13, only readline's history has it."""
    if readline := sys.modules.get("readline"):
        history = [f"{readline.get_history_item(k + 1)}\n" for k in range(readline.get_current_history_length())]
        end = len(history)
        for start in reversed(range(end)):
            continues = history[start].startswith((" ", "\t", ")", "]", "#", "else:", "elif "))
            if not continues and not (start and history[start - 1].startswith("@")):
                if code.co_name.strip("<>") in "".join(history[start:end]):
                    yield history[start:end]
                end = start


def _decoded(contents: bytes) -> list[str]:
    return _split(importlib.util.decode_source(contents))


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


class _Unit:
    """A text or a pickled tree, and what it compiles to in each of the ways in which programs are run."""

    def __init__(self, source: str | bytes) -> None:
        self._source = source
        self._tree = self._parse()
        self._indexes: dict[tuple[str, int], dict[_Place, list[tuple[ast.AST, CodeType]]]] = {}

    @staticmethod
    @functools.lru_cache(maxsize=32)
    def of(source: str | bytes) -> "_Unit":
        return _Unit(source)

    def parts(self, code: CodeType) -> list[ast.AST]:
        """The whole tree, or else its statements, in which `code` is."""
        ways = ["whole", "statements"]
        if any(name.startswith("@py") for each in nested(code) for name in (*each.co_names, *each.co_varnames)):
            ways = ["pytest"]
        elif code.co_name == "<module>":
            ways.append("prompt")
        flags = code.co_flags & __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        for way in ways:
            if (way, flags) not in self._indexes:
                self._indexes[way, flags] = self._index(way, flags)
            here = self._indexes[way, flags].get((code.co_name, code.co_firstlineno), [])
            if found := [part for part, other in here if _is_same(code, other)]:
                return found
        return []

    def definitions_of(self, code: CodeType) -> list[_Candidate]:
        """The nodes that may be `code`. There are several where lambdas nest."""
        place = code.co_name, code.co_firstlineno
        if not (parts := self.parts(code)):
            return []
        nodes = _definitions(parts[0]).get(place, [])
        if len(nodes) > 1 and isinstance(self._source, bytes):  # A built tree may have everything on one line.
            statements = self._compiled("statements", code.co_flags & __future__.annotations.compiler_flag)
            own = [part for part, module in statements if any(_is_same(code, each) for each in nested(module))]
            return _definitions(own[0])[place] if own else nodes
        return [each for each in nodes if len(nodes) == 1 or not isinstance(each, ast.Lambda) or _covers(each, code)]

    def _parse(self) -> ast.Module:
        if isinstance(self._source, str):
            with contextlib.suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                return cast(ast.Module, compile(self._source, "", "exec", ast.PyCF_ONLY_AST, dont_inherit=True))
            return ast.Module([], [])
        body = pickle.loads(self._source).body
        return ast.Module(body if isinstance(body, list) else [ast.copy_location(ast.Expr(body), body)], [])

    def _index(self, way: str, flags: int) -> dict[_Place, list[tuple[ast.AST, CodeType]]]:
        index: dict[_Place, list[tuple[ast.AST, CodeType]]] = {}
        for part, module in self._compiled(way, flags):
            for code in nested(module):
                index.setdefault((code.co_name, code.co_firstlineno), []).append((part, code))
        return index

    def _compiled(self, way: str, flags: int) -> list[tuple[ast.AST, CodeType]]:
        """A notebook compiles each statement on its own, and pytest rewrites assertions. Both change the code."""
        pieces: Iterable[tuple[ast.AST, ast.Module | ast.Interactive | str]] = [(self._tree, self._tree)]
        if way == "whole" and isinstance(self._source, str):  # Python compiles text three times as deep as a tree.
            pieces = [(self._tree, self._source)]
        elif way == "statements":
            pieces = ((each, ast.Module([each], [])) for each in self._tree.body)
        elif way == "prompt":
            pieces = ((each, ast.Interactive([each])) for each in self._tree.body)
        elif way == "pytest" and (pytest := sys.modules.get("_pytest.assertion.rewrite")):
            config = next(
                (vars(each)["config"] for each in sys.meta_path if type(each).__module__ == pytest.__name__), None
            )
            with warnings.catch_warnings(action="ignore"):
                pytest.rewrite_asserts(rewritten := self._parse(), str(self._source).encode(), None, config)
            pieces = [(self._tree, rewritten)]
        with warnings.catch_warnings(action="ignore"):  # Running it has shown them.
            compiled = []
            for part, piece in pieces:
                with contextlib.suppress(SyntaxError, TypeError, ValueError):
                    mode = "single" if way == "prompt" else "exec"
                    compiled.append((part, compile(piece, "", mode, flags, dont_inherit=True)))
        return compiled


@functools.lru_cache(maxsize=32)
def _definitions(tree: ast.AST) -> dict[_Place, list[_Candidate]]:
    nodes: dict[_Place, list[_Candidate]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            nodes.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first = node.decorator_list[0] if node.decorator_list else node
            nodes.setdefault((node.name, first.lineno), []).append(node)
    return nodes


def _is_same(a: CodeType, b: CodeType) -> bool:
    """`a == b`, whose own time doubles with each level of inner functions, wherever they are nested."""

    def parts(code: CodeType) -> list[CodeType]:
        return [
            each.replace(
                co_consts=tuple(None if isinstance(value, CodeType) else value for value in each.co_consts),
                co_flags=each.co_flags & ~inspect.CO_NESTED,
            )
            for each in nested(code)
        ]

    return parts(a) == parts(b)


def _has_columns(code: CodeType) -> bool:
    return any(column is not None for _, _, column, _ in code.co_positions())


def _covers(function: ast.Lambda, code: CodeType) -> bool:
    body = function.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    spans = [
        ((line, column), (end_line, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if line and end_line and column is not None and end_column
    ]
    # The instruction that returns may carry the position of the whole lambda.
    return all(start <= first and last <= end for first, last in spans[:-1] or spans)
