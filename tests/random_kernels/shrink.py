"""Makes a failing program smaller, one edit at a time, keeping it well defined and failing."""

import ast
import time

from . import reference

KEEP_ARGUMENT = {"int8", "int16", "int32", "min", "max"}
KEEP_TYPE = {"uint64", "float32"}


def statement_edits(function):
    """(list, slice, replacement) triples, the largest cuts first."""
    for node in ast.walk(function):
        for statements in (getattr(node, "body", None), getattr(node, "orelse", None)):
            if not isinstance(statements, list):
                continue
            for k, statement in reversed(list(enumerate(statements))):
                if isinstance(statement, ast.Pass):
                    continue
                only = len(statements) == 1 and statements is node.body
                yield statements, slice(k, k + 1), [ast.Pass()] * only
                for part in (getattr(statement, "body", None), getattr(statement, "orelse", None)):
                    if part:
                        yield statements, slice(k, k + 1), part


def simpler(node):
    """Expressions that could stand for `node`, and have its kind of type."""
    numbers = [ast.Constant(0), ast.Constant(1)]
    match node:
        case ast.BinOp(left=left, right=right):
            return [left, right]
        case ast.BoolOp(values=values):
            return values
        case ast.IfExp(body=body, orelse=orelse):
            return [body, orelse]
        case ast.UnaryOp(operand=operand) if not isinstance(operand, ast.Constant):
            return [operand]
        case ast.Call(func=ast.Name(id=name), args=arguments) if name not in KEEP_TYPE:
            return numbers + (arguments if name in KEEP_ARGUMENT else [])
        case ast.Subscript(ctx=ast.Load()):
            return numbers
    return []


def expression_edits(function):
    """(list or dictionary, key, replacement) triples."""
    for node in ast.walk(function):
        for name, value in ast.iter_fields(node):
            places = [(value, k) for k in range(len(value))] if isinstance(value, list) else [(vars(node), name)]
            for holder, key in places:
                for replacement in simpler(holder[key]):
                    yield holder, key, replacement


def edits(tree):
    functions = reference.compiled_functions(tree)
    for function in functions[:-1]:
        if not any(isinstance(node, ast.Name) and node.id == function.name for node in ast.walk(tree)):
            k = tree.body.index(function)
            yield tree.body, slice(k, k + 1), []
    for kind in (statement_edits, expression_edits):
        for function in reversed(functions):
            yield from kind(function)


def edited(source, number):
    """`source` after its edit of that number, or None if it has no such edit."""
    tree = ast.parse(source)
    for k, (holder, key, replacement) in enumerate(edits(tree)):
        if k == number:
            holder[key] = replacement
            return ast.unparse(tree) + "\n"
    return None


def shrink(source, still_fails, seconds):
    """`still_fails(source, expected)` judges each candidate that plain Python can run."""
    deadline = time.monotonic() + seconds
    number, improved = 0, False
    while time.monotonic() < deadline:
        candidate = edited(source, number)
        if candidate is None:
            if not improved:
                break
            number, improved = 0, False
            continue
        try:
            expected = reference.run(candidate)
        except Exception:  # an edit can break a program in any way
            expected = None
        if expected is not None and still_fails(candidate, expected):
            source, improved = candidate, True
        else:
            number += 1
    return source
