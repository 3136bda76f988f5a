"""A function's source, and changes to it."""

import ast
import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from lanewise.inspector.records import Edit, Sizes, Source

Node = TypeVar("Node", bound=ast.AST)
Located = ast.expr | ast.stmt


class NoEdit(Exception):
    """The source is not of a form that can be edited blindly."""


class Listing:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._replacements: defaultdict[int, list[tuple[int, int, str]]] = defaultdict(list)  # columns are bytes
        self._above: defaultdict[int, list[str]] = defaultdict(list)
        self._below: defaultdict[int, list[str]] = defaultdict(list)

    @functools.cached_property
    def function(self) -> ast.FunctionDef:
        text = "\n".join(self.source.lines)
        is_indented = text[:1].isspace()
        try:
            tree = ast.parse("if True:\n" * is_indented + text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise NoEdit from None
        ast.increment_lineno(tree, self.source.first_line - 1 - is_indented)
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef) and node.name == self.source.function:
                return node
        raise NoEdit

    @functools.cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in ast.walk(self.function) for child in ast.iter_child_nodes(node)}

    def find(self, kind: type[Node]) -> Iterator[Node]:
        """In the function's body."""
        return (node for part in self.function.body for node in ast.walk(part) if isinstance(node, kind))

    def uses_of(self, name: str) -> list[ast.Name]:
        return [node for node in self.find(ast.Name) if node.id == name]

    def fresh_name(self, wanted: str) -> str:
        taken = {node.id for node in self.find(ast.Name)} | {node.arg for node in self.function.args.args}
        return next(name for count in itertools.count() if (name := wanted + "_" * count) not in taken)

    def holds(self, file: str, line: int) -> bool:
        return file == self.source.file and 0 <= line - self.source.first_line < len(self.source.lines)

    def line(self, number: int) -> str:
        return self.source.lines[number - self.source.first_line]

    def text(self, node: Located) -> str:
        if node.end_lineno != node.lineno:
            raise NoEdit
        return self.line(node.lineno).encode()[node.col_offset : node.end_col_offset].decode()

    def replace(self, node: Located, text: str) -> None:
        self._replacements[node.lineno].append((node.col_offset, node.col_offset + len(self.text(node).encode()), text))

    def wrap(self, node: Located, before: str, after: str) -> None:
        assert node.end_lineno is not None
        assert node.end_col_offset is not None
        self._replacements[node.lineno].append((node.col_offset, node.col_offset, before))
        self._replacements[node.end_lineno].append((node.end_col_offset, node.end_col_offset, after))

    def indent(self, number: int, margin: str) -> None:
        if self.line(number).strip():
            self._replacements[number].append((0, 0, margin))

    def remove(self, number: int) -> None:
        self._replacements[number].append((0, len(self.line(number).encode()), ""))

    def add_above(self, number: int, lines: list[str]) -> None:
        self._above[number] += lines

    def add_below(self, number: int, lines: list[str]) -> None:
        self._below[number] += lines

    def edits(self) -> Iterator[Edit]:
        for number in {*self._replacements, *self._above, *self._below}:
            old, new, done = self.line(number).encode(), b"", 0
            for start, end, text in sorted(self._replacements[number], key=lambda change: change[:2]):
                if start < done:
                    raise NoEdit
                new, done = new + old[done:start] + text.encode(), end
            lines = [*self._above[number], (new + old[done:]).decode(), *self._below[number]]
            yield Edit(self.source.file, number, old.decode(), "\n".join(lines))


class Recipe(NamedTuple):
    """What the core knows of a change. `Advice` in src/inspector/profile.h says what each part is."""

    listings: list[Listing]  # the kernel's own is first
    blocks: list[Sizes]
    array: str
    extents: list[int]
    last_index: str
    axis: int
    statements: list[tuple[str, int, int]]
    variables: dict[tuple[str, str], str]

    def listing_at(self, file: str, line: int) -> Listing:
        for listing in self.listings:
            if listing.holds(file, line):
                return listing
        raise NoEdit


def last_name(node: ast.AST) -> str:
    """`grid` for both `grid` and `cuda.grid`."""
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""
