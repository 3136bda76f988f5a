"""Gives text to a syntax tree that a program built, whose positions refer to none or to another."""

import ast
from typing import TypeVar

_Node = TypeVar("_Node", bound=ast.stmt | ast.expr)


def with_text(node: _Node, first_line: int) -> tuple[_Node, list[str]]:
    """Prints `node`, and moves its parts to their places in those lines. What it means stays the tree's own."""
    text = ast.unparse(node)
    try:
        statement = ast.increment_lineno(ast.parse(text), first_line - 1).body[0]
    except SyntaxError:  # Trees may have names that cannot be written.
        statement = ast.Pass(lineno=first_line, end_lineno=first_line, col_offset=0, end_col_offset=0)
    pending: list[tuple[ast.AST, ast.AST | None, ast.AST]] = [
        (node, statement.value if isinstance(statement, ast.Expr) else statement, statement)
    ]
    while pending:
        part, printed, around = pending.pop()
        place = printed if printed is not None and hasattr(printed, "lineno") else around
        ast.copy_location(part, place)
        parts = [*ast.iter_child_nodes(part)]
        theirs = [*ast.iter_child_nodes(printed)] if printed is not None and type(printed) is type(part) else []
        pending += [(each, theirs[k] if len(theirs) == len(parts) else None, place) for k, each in enumerate(parts)]
    return node, text.split("\n")
