"""Makes float32 of what widens a kernel's arithmetic: Python's floats, and integers that meet floats."""

import ast
import sys
from types import ModuleType

import numpy as np

from lanewise import types
from lanewise.inspector.edits.listing import Listing, NoEdit, Recipe, last_name

_INTEGER_RESULTS = frozenset({"int", "len", "range", "round", "floor", "ceil", "trunc", "grid", "gridsize"})
_LIKE_ARGUMENTS = frozenset({"min", "max", "abs"})
_FLOAT_CONSTANTS = frozenset({"pi", "e", "tau", "inf", "nan"})


def narrow(recipe: Recipe) -> None:
    for listing in dict.fromkeys(recipe.listing_at(file, line) for file, line, _ in recipe.statements):
        sorts = {
            name: sort for (function, name), sort in recipe.variables.items() if function == listing.source.function
        }
        _Narrower(listing, sorts).run()


class _Narrower:
    def __init__(self, listing: Listing, sorts: dict[str, str]) -> None:
        self._listing = listing
        self._sorts = sorts
        module = sys.modules.get(listing.source.module)
        is_its_module = module is not None and getattr(module, "__file__", listing.source.file) == listing.source.file
        self._globals = vars(module) if is_its_module else {}
        self._float32 = self._spelling()

    def _spelling(self) -> str:
        """One that the kernel's file needs no new import for."""
        for node in self._listing.find(ast.expr):
            if last_name(node) == "float32":
                return self._listing.text(node)
        known = [(name, value) for name, value in self._globals.items() if name not in self._sorts and name[0] != "_"]
        for name, value in known:
            if value is types.float32 or value is np.float32:
                return name
        for name, value in known:
            if isinstance(value, ModuleType) and any(
                vars(value).get("float32") is t for t in (types.float32, np.float32)
            ):
                return f"{name}.float32"
        for parameter in self._listing.function.args.args:
            if self._sorts.get(parameter.arg) == "float array":
                return f"{parameter.arg}.dtype.type"
        raise NoEdit

    def run(self) -> None:
        for statement in self._listing.find(ast.stmt):
            match statement:
                case ast.Assign(targets=[target], value=value) | ast.AugAssign(target=target, value=value):
                    self._assign(target, value, is_update=isinstance(statement, ast.AugAssign))
                case (
                    ast.Return(value=ast.expr() as value)
                    | ast.Expr(value=value)
                    | ast.If(test=value)
                    | ast.While(test=value)
                ):
                    self._visit(value)

    def _assign(self, target: ast.expr, value: ast.expr, *, is_update: bool) -> None:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            for pair in zip(target.elts, value.elts):
                self._assign(*pair, is_update=False)
        elif self._is_float(target) and (is_update or isinstance(target, ast.Name)):
            self._narrow(value)
        elif not isinstance(value, ast.Constant):
            self._visit(value)

    def _is_float(self, node: ast.expr) -> bool:
        match node:
            case ast.Constant(value):
                return isinstance(value, float)
            case ast.Name(name) if name in self._sorts:
                return self._sorts[name] in ("float", "float64 argument")
            case ast.Name(name):
                return isinstance(self._globals.get(name), float)
            case ast.Attribute(attr=name):
                return name in _FLOAT_CONSTANTS
            case ast.Subscript(value=ast.Name(name)):
                return self._sorts.get(name) == "float array"
            case ast.BinOp(left, operator, right):
                return isinstance(operator, ast.Div) or self._is_float(left) or self._is_float(right)
            case ast.UnaryOp(operator, operand):
                return not isinstance(operator, ast.Not) and self._is_float(operand)
            case ast.IfExp(_, one, other):
                return self._is_float(one) or self._is_float(other)
            case ast.Call(function, arguments):
                name = last_name(function)
                is_maths = isinstance(function, ast.Attribute) and last_name(function.value) == "math"
                if name in _INTEGER_RESULTS or name.startswith(("int", "uint", "is")):
                    return False
                return is_maths or name in ("float", "float32") or any(map(self._is_float, arguments))
        return False

    def _visit(self, node: ast.expr) -> None:
        """Narrows the arithmetic in `node`, whose own type stays."""
        if isinstance(node, ast.BinOp) and self._is_float(node):
            self._narrow(node)
        elif isinstance(node, ast.Call) and last_name(node.func) in ("float64", "double"):
            raise NoEdit  # Some of it is meant.
        elif isinstance(node, ast.Call) and self._takes_floats(node):
            self._narrow(node)
        else:
            for child in ast.iter_child_nodes(node):
                if isinstance(child, ast.expr):
                    self._visit(child)

    def _takes_floats(self, call: ast.Call) -> bool:
        is_maths = isinstance(call.func, ast.Attribute) and last_name(call.func.value) == "math"
        is_known = (is_maths and last_name(call.func) not in ("ldexp", "frexp", "modf")) or last_name(
            call.func
        ) in _LIKE_ARGUMENTS
        return is_known and self._is_float(call)

    def _narrow(self, node: ast.expr) -> None:
        """Makes `node` a float32."""
        match node:
            case ast.BinOp(left, operator, right) if self._is_float(node):
                self._narrow(left)
                if self._is_float(right) or not isinstance(operator, ast.Pow):
                    self._narrow(right)
            case ast.UnaryOp(_, operand) if self._is_float(node) and not isinstance(operand, ast.Constant):
                self._narrow(operand)
            case ast.IfExp(test, one, other):
                self._visit(test)
                self._narrow(one)
                self._narrow(other)
            case ast.Call(function, arguments) if self._takes_floats(node):
                for argument in arguments:
                    self._narrow(argument)
            case ast.Call(function, [argument]) if last_name(function) == "float":
                self._listing.replace(function, self._float32)
                self._visit(argument)
            case ast.Call() | ast.Subscript() if self._is_float(node):
                self._visit(node)
            case ast.Name(name) if self._sorts.get(name) == "float":
                pass
            case _:
                self._listing.wrap(node, f"{self._float32}(", ")")
