"""Runs a random program as plain Python, each thread a generator that yields where it must wait for others."""

import ast
import contextlib
import functools
import itertools
import math
import operator
from types import SimpleNamespace

import numpy as np

from .memory import Allocation, Array, Undefined, wrap

MOST_STEPS = 40_000
BARRIERS = {"syncthreads": len, "syncthreads_count": sum, "syncthreads_or": any, "syncthreads_and": all}
VOTES = {"any_sync": any, "all_sync": all}
SHUFFLES = {
    "shfl_sync": lambda lane, operand: operand,
    "shfl_xor_sync": operator.xor,
    "shfl_up_sync": operator.sub,
    "shfl_down_sync": operator.add,
}
WAITS = {*BARRIERS, *VOTES, *SHUFFLES, "ballot_sync"}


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


class Garbage:
    """What a shuffle takes from a lane that is not there. It may be moved, but not looked at."""

    def refuse(self, *_):
        raise Undefined("a value from an absent lane is used")

    __bool__ = __eq__ = __int__ = __index__ = refuse


def refuse_large_constant(node):
    """Python folds arithmetic on literals with unlimited integers, before any kernel compiler sees it."""
    if not any(isinstance(part, ast.Name) for part in ast.walk(node)):
        with contextlib.suppress(ArithmeticError, ValueError):
            if not -(2**63) <= eval(ast.unparse(node)) < 2**63:
                raise Undefined("a constant is not an int64")


class AsGenerators(ast.NodeTransformer):
    """Gives arithmetic 64 bits, and makes every call that may wait a yield."""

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
        self.generic_visit(node)
        node.body.insert(0, ast.parse("count_step()").body[0])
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


def coordinates(shape):
    return [SimpleNamespace(x=x, y=y, z=z) for z, y, x in itertools.product(*map(range, reversed(shape)))]


class Machine:
    """Runs one launch. Programs see it as `cuda`."""

    def __init__(self, grid, block):
        self.gridDim, self.blockDim = (SimpleNamespace(**dict(zip("xyz", shape))) for shape in (grid, block))
        self.blocks, self.threads = coordinates(grid), coordinates(block)
        self.block = self.epoch = self.thread = self.steps = 0
        self.lock = None
        self.shared_arrays, self.shared_seen = [], {}
        self.local = SimpleNamespace(array=self.allocate)
        self.shared = SimpleNamespace(array=self.shared_array)
        self.atomic = SimpleNamespace(
            add=self.commuting(operator.add),
            xor=self.commuting(operator.xor),
            max=self.commuting(max),
            min=self.commuting(min),
            cas=lambda array, index, old, new: array.update(index, "lock", lambda now: new if now == old else now),
            exch=lambda array, index, new: array.update(index, "lock", lambda _: new),
        )

    threadIdx = property(lambda self: self.threads[self.thread])
    blockIdx = property(lambda self: self.blocks[self.block])
    laneid = property(lambda self: self.thread % 32)

    def grid(self, rank):
        x = self.blockIdx.x * self.blockDim.x + self.threadIdx.x
        return x if rank == 1 else (x, self.blockIdx.y * self.blockDim.y + self.threadIdx.y)

    def threadfence(self):
        pass

    @staticmethod
    def ffs(value):
        return (value & -value).bit_length()

    @staticmethod
    def commuting(combine):
        return lambda array, index, value: array.update(index, combine, lambda old: combine(old, value))

    def holds_lock(self):
        return self.lock.allocation.values[0] != 0

    def allocate(self, size, cast):
        return Array(Allocation(self, cast.dtype, [None] * size), np.arange(size))

    def shared_array(self, size, cast):
        """The block's nth array, for the nth call by each thread."""
        nth = self.shared_seen[self.thread] = self.shared_seen.get(self.thread, -1) + 1
        if nth == len(self.shared_arrays):
            self.shared_arrays.append(self.allocate(size, cast))
        return self.shared_arrays[nth]

    def count_step(self):
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise Undefined("too many steps")

    def launch(self, kernel, arguments):
        for block in range(len(self.blocks)):
            self.block, self.shared_arrays, self.shared_seen = block, [], {}
            threads = [kernel(*arguments) for _ in self.threads]
            waiting, answers = {}, dict.fromkeys(range(len(threads)))
            while answers:
                for self.thread, answer in answers.items():
                    try:
                        waiting[self.thread] = threads[self.thread].send(answer)
                    except StopIteration:
                        waiting.pop(self.thread, None)
                    if self.holds_lock():
                        raise Undefined("a thread stops with the lock")
                answers = self.answer_warps(waiting) or self.answer_barrier(waiting)

    @staticmethod
    def answer_warps(waiting):
        """Completes each warp operation that all the live threads of its mask have reached."""
        answers = {}
        for thread, (site, *operands) in waiting.items():
            if thread in answers or site[0] in BARRIERS:
                continue
            first, mask = thread - thread % 32, operands[0]
            lanes = {k: waiting[first + k] for k in range(32) if mask >> k & 1 and first + k in waiting}
            if thread - first in lanes and all(request[:2] == (site, mask) for request in lanes.values()):
                answers |= {first + lane: warp_result(site[0], lane, lanes) for lane in lanes}
        return answers

    def answer_barrier(self, waiting):
        if not waiting:
            return {}
        sites = {request[0] for request in waiting.values()}
        name = min(sites)[0]
        if len(sites) > 1 or name not in BARRIERS:
            raise Undefined("threads wait in different places")
        self.epoch += 1
        return dict.fromkeys(waiting, int(BARRIERS[name]([bool(request[-1]) for request in waiting.values()])))


def warp_result(name, lane, requests):
    """`requests` has (site, mask, value, ...) for each lane that takes part."""
    if name in VOTES:
        return VOTES[name](request[2] for request in requests.values())
    if name == "ballot_sync":
        return sum(bool(request[2]) << k for k, request in requests.items())
    source = SHUFFLES[name](lane, requests[lane][3])
    source = source if 0 <= source < 32 else lane
    return requests[source][2] if source in requests else Garbage()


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
            kind = Locked if parameter.arg in ("lock", "guarded") else Allocation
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
