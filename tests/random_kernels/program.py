"""A whole random program: a script that defines `kernel`, `GRID`, `BLOCK` and `arguments()`."""

import ast
import itertools
import math
import random

from . import reference
from .scope import (
    ARRAYS,
    BINS,
    BLOCK_VARIABLES,
    DATA_SIZE,
    FEATURES,
    HANDSHAKES,
    OPTIONAL_FEATURES,
    OUT_COLUMNS,
    STACK_SIZE,
    TABLE_COLUMNS,
    TABLE_ROWS,
    VARIABLES,
    Function,
    Level,
    Plan,
    Scope,
)
from .statements import indent
from .waiting import Waiting

BLOCKS = (
    *((size, 1, 1) for size in (1, 7, 32, 33, 33, 48, 64, 64, 70)),
    *((5, 7, 1), (5, 7, 1), (16, 4, 1), (16, 4, 1), (8, 8, 1), (32, 2, 1), (1, 37, 1), (24, 3, 1)),
    *((4, 2, 5), (3, 3, 3)),
)
GRIDS = ((1, 1, 1), (2, 1, 1), (3, 1, 1), (2, 2, 1), (1, 2, 1))

SCRIPT = """\
import numpy as np
from lanewise import cuda, float32, int8, int16, int32, int64, uint8, uint32, uint64

GRID, BLOCK = {plan.grid}, {plan.block}

def arguments():
    rng = np.random.default_rng({input_seed})
    data = rng.integers(-{spread}, {spread}, 2 * {data_size}, np.int32){data_layout}
    table = rng.integers(-9, 99, (2 * {rows}, 2 * {columns}), np.int32){table_layout}
    octets = rng.integers(0, 256, {data_size}, np.uint8)
    out = np.zeros(({plan.threads}, {out_columns}), np.int64, order="{out_order}")
    left, right = rng.integers(-9, 9, (2, 2 * {plan.threads}), np.int32)
    counts, lock, guarded = np.zeros((4, {bins}), np.int32), np.zeros(1, np.int32), np.zeros(3, np.int64)
    flags, mailbox = np.zeros((2, {handshakes}, {plan.threads}), np.int64)
    return {arrays}, {n}, np.int32({m}), flags, mailbox

{functions}

if __name__ == "__main__":
    kernel[GRID, BLOCK](*arguments())
"""


class Generator(Waiting):
    def coordinates(self):
        """Defines x and y, the thread's number in its block t, the block's number, and the thread's in the grid i."""
        plan = self.plan
        if plan.block[1:] == plan.grid[1:] == (1, 1):
            return ["i = cuda.grid(1)", "t, block = cuda.threadIdx.x, cuda.blockIdx.x", "x, y = i, cuda.threadIdx.y"]
        return [
            "x, y = cuda.grid(2)",
            "t = cuda.threadIdx.x + cuda.blockDim.x * (cuda.threadIdx.y + cuda.blockDim.y * cuda.threadIdx.z)",
            "block = cuda.blockIdx.x + cuda.gridDim.x * cuda.blockIdx.y",
            f"i = block * {plan.block_size} + t",
        ]

    def initial_values(self, variables):
        starts = ("0", "1", "n", "m", "i", "t", "x", "data[i]", "data[block]", "i - n", "2 * t")
        lines = [f"{name} = {self.rng.choice(starts)}" for name in variables]
        lines += [f"u1 = {self.rng.choice(('3', 'm', 'block', 'data[i - t]'))}", "b0 = t % 3 == 0"]
        return lines + ["f0 = float32(1.5)"] * self.has("floats")

    def device_function(self):
        converged = [Level.BLOCK] * 2 * self.has("barriers") + [Level.WARP] * self.has("warps")
        level = self.rng.choice([Level.THREAD, *converged])
        reading = self.has("barriers") and self.rng.random() < 0.2
        function = Function(self.fresh("function"), level, reading, returns_pair=self.rng.random() < 0.3)
        scope = Scope(level=level, depth=1, loops=1, function=function, reading=reading)
        parameters = ["v0, v1, u0, n, m", ARRAYS]
        parameters += ["view"] * self.has("views") + ["stack"] * self.has("local")
        parameters += ["tile, bins"] * self.has("barriers")
        self.budget = 3
        body = [*self.coordinates(), *self.initial_values(VARIABLES[2:]), *self.block(scope)]
        body += [*self.early_return(scope), *self.block(scope, 2), self.return_value(scope)]
        self.plan.functions.append(function)
        return ["@cuda.jit(device=True)", f"def {function.name}({', '.join(parameters)}):", *indent(body)]

    def kernel(self):
        body = [*self.coordinates(), *self.initial_values(VARIABLES), "u0 = n"]
        if self.has("views"):
            body += ["view = data"]
        if self.has("local"):
            body += [f"stack = cuda.local.array({STACK_SIZE}, int64)"]
            body += [f"for k in range({STACK_SIZE}):", "    stack[k] = k + t"]
        if self.has("barriers"):
            body += [f"tile = cuda.shared.array({self.plan.block_size}, {self.rng.choice(('int32', 'int64'))})"]
            body += [f"bins = cuda.shared.array({BINS}, int32)", "tile[t] = t"]
            body += [f"for k in range(t, {BINS}, {self.plan.block_size}):", "    bins[k] = 0", "cuda.syncthreads()"]
        self.budget = self.rng.choice((3, 6, 12, 18))
        while self.budget > 0:
            body += self.statement(Scope())
        results = [*VARIABLES, *BLOCK_VARIABLES, "b0"]
        body += [f"out[i, {-1 - k}] += {name}" for k, name in enumerate(results) if self.rng.random() < 0.85]
        return ["@cuda.jit", f"def kernel({ARRAYS}, n, m, flags, mailbox):", *indent(body)]


def draft(rng, optional):
    """A program that is very likely well defined. Each has only some features, so that those get room to interact."""
    grid, block = rng.choice(GRIDS), rng.choice(BLOCKS)
    share = rng.choice((0.2, 0.5, 0.8))
    features = frozenset(f for f in FEATURES if rng.random() < (share / 3 if f == "locks" else share))
    own_index = rng.choice(("i", "i", "2 * i + 1", "-1 - i", "i - 5", "i ^ 1", "len(left) - 1 - i"))
    plan = Plan(grid, block, features | optional, own_index)
    generator = Generator(rng, plan)
    functions = [generator.device_function() for _ in range(rng.randint(1, 3) if "functions" in features else 0)]
    rows, columns = TABLE_ROWS, TABLE_COLUMNS
    corner = f"[:{rows}, :{columns}]"
    text = SCRIPT.format(
        plan=plan,
        input_seed=rng.randrange(1000),
        spread=rng.choice((5, 100, 2**31 - 1)),
        data_size=DATA_SIZE,
        data_layout=rng.choice((f"[:{DATA_SIZE}]",) * 4 + ("[::2]", "[::-2]")),
        rows=rows,
        columns=columns,
        table_layout=rng.choice((corner, f"{corner}.copy()", f"{corner}.copy('F')", "[::-2, ::2]")),
        out_columns=OUT_COLUMNS,
        out_order=rng.choice("CF"),
        bins=BINS,
        handshakes=HANDSHAKES,
        arrays=ARRAYS,
        n=rng.randint(1, plan.threads + 8),
        m=rng.randint(-9, 40),
        functions="\n".join(itertools.chain(*functions, generator.kernel())),
    )
    return ast.unparse(ast.parse(text)) + "\n"


def generate(seed, allowed=OPTIONAL_FEATURES, longest=math.inf):
    """The source of the program for `seed`, and its arrays after plain Python has run it."""
    rng, chooser = random.Random(seed), random.Random(-seed - 1)
    share = chooser.choice((0, 0.3, 0.3, 0.6))
    optional = frozenset(feature for feature in OPTIONAL_FEATURES if chooser.random() < share and feature in allowed)
    while True:
        source = draft(rng, optional)
        if len(source) > longest:
            continue
        try:
            return source, reference.run(source)
        except reference.Undefined:
            continue
