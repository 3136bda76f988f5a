"""Tests a breakpoint's condition in each lane.

gdb's Python cannot keep a parsed expression, and parsing costs several times what testing does. So a condition that
means the same to Python's parser as to gdb's is parsed here, once. gdb still does the arithmetic.
"""

import ast
import contextlib
import functools
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

import gdb

from . import expressions
from .settings import setting
from .values import BadIndex, quiet_indexing, reason_for, subscript
from .warp import Warp, is_kernel_frame

_Read = Callable[[str], gdb.Value]
_Compiled = Callable[[_Read], Any]

_WRAPPED = re.compile(r'\$_any_lane\("(.*)"\)')
_OPERATORS: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}

# For each wrapped condition, the lanes in which it held when it was last tested.
_matches: dict[str, list[int]] = {}


def wrap(condition: str) -> str:
    if _WRAPPED.fullmatch(condition):
        return condition
    quoted = re.sub(r'(["\\])', r"\\\1", condition)
    return f'$_any_lane("{quoted}")'


def lanes_that_hit(point: gdb.Breakpoint, warp: Warp) -> list[int]:
    return _matches.get(point.condition or "") or warp.lanes("active")


def _combine(function: Callable[[Any, Any], Any], left: ast.expr, right: ast.expr) -> _Compiled:
    first, second = _translate(left), _translate(right)
    return lambda read: function(first(read), second(read))


def _translate(node: ast.expr) -> _Compiled:
    match node:
        case ast.Name(id=name) if name not in ("true", "false"):
            return lambda read: read(name)
        case ast.Constant(value=int() | float() as number):
            constant = gdb.Value(number)
            return lambda _read: constant
        case ast.Attribute(value=owner, attr=field):
            get_owner = _translate(owner)
            return lambda read: get_owner(read)[field]
        case ast.Subscript(value=owner, slice=index):
            return _combine(subscript, owner, index)
        case ast.BinOp(left=left, op=op, right=right) | ast.Compare(left=left, ops=[op], comparators=[right]) if (
            type(op) in _OPERATORS
        ):
            return _combine(_OPERATORS[type(op)], left, right)
        case ast.BoolOp(op=join, values=values):
            decide, terms = all if isinstance(join, ast.And) else any, [_translate(value) for value in values]
            return lambda read: decide(term(read) for term in terms)
    raise SyntaxError


@functools.cache
def _compile(expression: str) -> _Compiled | None:
    try:
        return _translate(ast.parse(expression.replace("&&", " and ").replace("||", " or ").strip(), mode="eval").body)
    except (SyntaxError, OverflowError):
        return None


def _find_symbol(name: str) -> gdb.Symbol:
    symbol, _ = gdb.lookup_symbol(name)
    if symbol is None:
        raise gdb.error(f'No symbol "{name}" in current context.')
    return symbol


@contextlib.contextmanager
def _tester(expression: str) -> Iterator[Callable[[], Any]]:
    if compiled := _compile(expression):
        frame = gdb.selected_frame()
        find = functools.cache(_find_symbol)
        yield lambda: compiled(lambda name: find(name).value(frame))
        return
    # While it tests a condition, gdb keeps the language of the last stop.
    with quiet_indexing(), setting("language", "c++"):
        yield lambda: gdb.parse_and_eval(expression)


class _AnyLane(gdb.Function):
    """Whether a condition holds in one of the warp's active lanes.
    Usage: $_any_lane("CONDITION")

    The condition of a breakpoint in a kernel is wrapped in this."""

    def __init__(self) -> None:
        super().__init__("_any_lane")

    def invoke(self, *arguments: gdb.Value) -> bool:
        condition = arguments[0].string()
        if not is_kernel_frame(gdb.selected_frame()):
            return bool(gdb.parse_and_eval(condition))
        warp = Warp()
        matched: list[int] = []
        failures = {}
        with _tester(expressions.rewrite(condition)) as test, warp.visit(warp.lanes("active")) as lanes:
            for lane in lanes:
                try:
                    if test():
                        matched.append(lane)
                except (gdb.error, BadIndex) as error:
                    failures[lane] = reason_for(error)
        # As in gdb, a condition that cannot be tested stops the program.
        _matches[wrap(condition)] = matched or list(failures)
        if failures and not matched:
            raise gdb.GdbError(f"In lane {min(failures)}: {failures[min(failures)]}")
        return bool(matched)


def install() -> None:
    _AnyLane()
