"""Runs a random program as plain Python, each thread a generator that yields where it must wait for others."""

import ast
import contextlib
import functools
import itertools
import math
import operator

import numpy as np

from .machine import POLL, WAITS, Machine
from .memory import Allocation, Array, Undefined, wrap


def int64_result(value):
    return wrap(value, 64) if type(value) is int and not -(2**63) <= value < 2**63 else value


def checked_shift(shift):
    def apply(value, count):
        if not 0 <= count < 64:
            raise Undefined("a shift by more than the width")
        return shift(value, count)

    return apply


OPERATORS = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "FloorDiv": lambda a, b: 0 if b == 0 or (a, b) == (-(2**63), -1) else a // b,
    "Mod": lambda a, b: a % b if b else 0,
    "LShift": checked_shift(operator.lshift),
    "RShift": checked_shift(operator.rshift),
    "USub": operator.neg,
}


def refuse_large_constant(node):
    """Python folds arithmetic on literals with unlimited integers, before any kernel compiler sees it."""
    if not any(isinstance(part, ast.Name) for part in ast.walk(node)):
        with contextlib.suppress(ArithmeticError, ValueError):
            if not -(2**63) <= eval(ast.unparse(node)) < 2**63:
                raise Undefined("a constant is not an int64")


class AsGenerators(ast.NodeTransformer):
    """Gives arithmetic 64 bits, and makes a yield of every call that may wait and of every look at `flags`."""

    def __init__(self, functions):
        self.functions = functions

    @staticmethod
    def apply(operation, *operands):
        return ast.Call(ast.Name(type(operation).__name__, ast.Load()), list(operands), [])

    def visit_BinOp(self, node):
        refuse_large_constant(node)
        self.generic_visit(node)
        return self.apply(node.op, node.left, node.right) if type(node.op).__name__ in OPERATORS else node

    def visit_UnaryOp(self, node):
        refuse_large_constant(node)
        self.generic_visit(node)
        return self.apply(node.op, node.operand) if isinstance(node.op, ast.USub) else node

    def visit_AugAssign(self, node):
        if not isinstance(node.target, ast.Name):
            return self.generic_visit(node)  # the store wraps
        value = ast.BinOp(ast.Name(node.target.id, ast.Load()), node.op, node.value)
        return ast.Assign([node.target], self.visit(value))

    def visit_Call(self, node):
        self.generic_visit(node)
        if getattr(node.func, "attr", None) in WAITS:
            site = ast.Constant((node.func.attr, node.lineno, node.col_offset))
            return ast.Yield(ast.Tuple([site, *node.args], ast.Load()))
        return ast.YieldFrom(node) if getattr(node.func, "id", None) in self.functions else node

    def visit_For(self, node):
        polls = any(isinstance(part, ast.Name) and part.id == "flags" for part in ast.walk(node))
        self.generic_visit(node)
        node.body.insert(0, ast.parse(f"yield (({POLL!r}, {node.lineno}),)" if polls else "count_step()").body[0])
        return node

    visit_While = visit_For

    def visit_FunctionDef(self, node):
        self.generic_visit(node)
        node.decorator_list = []
        node.body.insert(0, ast.parse("yield from ()").body[0])
        return node


class Locked(Allocation):
    """Memory that only the holder of the lock may touch. Threads run one at a time, so none ever finds it taken."""

    def touch(self, element, kind):
        if kind != "lock" and not self.machine.holds_lock():
            raise Undefined("the lock is not held")


class Signalled(Allocation):
    """Flags, and memory that flags or `syncwarp` order. Its elements are written once, so an early read shows."""

    def touch(self, element, kind):
        if kind == "load" and element not in self.accesses:
            raise Undefined("a mailbox is read before it is written")
        self.accesses[element] = kind


ALLOCATIONS = {"lock": Locked, "guarded": Locked, "flags": Signalled, "mailbox": Signalled}


def checked_range(*bounds):
    result = range(*bounds)
    if abs(result.stop - result.start) >= 2**31:
        raise Undefined("the length of a range may overflow")
    return result


def language(machine):
    """The globals of a kernel."""
    names = {"cuda": machine, "count_step": machine.count_step, "range": checked_range, "float32": float}
    names["abs"] = lambda value: int64_result(abs(value))
    for name, operation in OPERATORS.items():
        names[name] = lambda *operands, operation=operation: int64_result(operation(*operands))
    for bits, signed in itertools.product((8, 16, 32, 64), (True, False)):
        cast = functools.partial(wrap, bits=bits, signed=signed)
        cast.dtype = f"{'' if signed else 'u'}int{bits}"
        names[cast.dtype] = cast
    return names


def compiled_functions(tree):
    return [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.decorator_list]


def run(source):
    """The program's arrays after its launch, by name. Raises Undefined if they could be anything else."""
    tree = ast.parse(source)
    functions = compiled_functions(tree)
    host = {"__name__": "reference"}
    host_code = [node for node in tree.body if node not in functions and not isinstance(node, ast.ImportFrom)]
    exec(compile(ast.Module(host_code, []), "<host>", "exec"), host)

    machine = Machine(host["GRID"], host["BLOCK"])
    arguments = {}
    for parameter, value in zip(functions[-1].args.args, host["arguments"]()):
        if isinstance(value, np.ndarray):
            kind = ALLOCATIONS.get(parameter.arg, Allocation)
            elements = np.arange(math.prod(value.shape)).reshape(value.shape)
            arguments[parameter.arg] = Array(kind(machine, value.dtype, value.ravel().tolist()), elements)
        else:
            arguments[parameter.arg] = int(value)
    machine.lock = arguments["lock"]

    names = language(machine)
    module = AsGenerators({function.name for function in functions}).visit(ast.Module(functions, []))
    exec(compile(ast.fix_missing_locations(module), "<kernel>", "exec"), names)
    machine.launch(names["kernel"], arguments.values())
    return {name: value.to_numpy() for name, value in arguments.items() if isinstance(value, Array)}
