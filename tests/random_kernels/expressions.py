"""Random expressions, as text. Every integer is signed or is widened at once, so its value alone says what it does."""

from .scope import (
    ARRAYS,
    BINS,
    BLOCK_VARIABLES,
    DATA_SIZE,
    OUT_COLUMNS,
    STACK_SIZE,
    TABLE_COLUMNS,
    TABLE_ROWS,
    VARIABLES,
    Level,
)

SMALL = (0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 15, 16, 17, 31, 32, 33, 64, 100, -1, -1, -2, -3, -8, -33)
EDGES = (127, 250, 32760, 2**31 - 20, 2**31 - 1, 2**31, -(2**31), 9 - 2**31, 2**32 - 7, 2**32, 2**63 - 12, 5 - 2**63)
DIVISORS = (2, 3, 4, 5, 7, 8, 16, 32, 33, -1, -2, -3, -4)
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


class Expressions:
    def __init__(self, rng, plan):
        self.rng = rng
        self.plan = plan

    def has(self, feature):
        return feature in self.plan.features

    def pick(self, *options):
        """Calls one of the (weight, function) pairs. A weight may be False."""
        weights, functions = zip(*options)
        return self.rng.choices(functions, weights)[0]()

    def constant(self):
        return f"({self.rng.choice(EDGES if self.has('edges') and self.rng.random() < 0.3 else SMALL)})"

    def leaf(self, scope, level):
        if self.rng.random() < 0.2:
            return self.constant()
        names = [*BLOCK_VARIABLES, "n", "m", "block", "cuda.blockIdx.x", "cuda.blockDim.x", "cuda.gridDim.y"]
        names.append("(i - t)")  # uniform, though made of values that are not
        if level >= Level.WARP:
            names += ["(t // 32)", "(t - cuda.laneid)"] * 2
        if level == Level.THREAD:
            names += [*VARIABLES * 5, "i", "i", "t", "t", "x", "y", "cuda.threadIdx.x", "cuda.threadIdx.y"]
        names += [name for name, agreed in scope.counters if agreed <= level] * 5
        return self.rng.choice(names)

    def affine(self, scope, depth=2):
        """A value that steps evenly from lane to lane, until a cast, a row's end or an overflow breaks the run."""
        if depth == 0 or self.rng.random() < 0.25:
            return self.rng.choice(("i", "t", "x", "y", "cuda.threadIdx.x", "cuda.threadIdx.y", "cuda.laneid"))
        inner, uniform = self.affine(scope, depth - 1), self.leaf(scope, Level.BLOCK)
        forms = [
            f"({inner} + {uniform})",
            f"({inner} - {uniform})",
            f"({uniform} - {inner})",
            f"({inner} * {self.rng.choice((2, 3, 4, -1, -2, uniform))})",
            f"({inner} << {self.rng.choice((1, 2, 27, 59))})",
            f"({inner} + {self.affine(scope, 0)})",
            f"(~{inner})",
            f"{self.rng.choice(('int32', 'int32', 'int16', 'int8'))}({inner} + {self.constant()})",
        ]
        return self.rng.choice(forms)

    def row_or_column(self, scope):
        """Of rows that are mostly long enough for a gang to be cut where they end."""
        length = self.rng.choice((19, 37, 50, 64, self.leaf(scope, Level.BLOCK)))
        return f"({self.affine(scope)} {self.rng.choice(('//', '%'))} {length})"

    def integer(self, scope, level=Level.THREAD, depth=2):
        if depth <= 0:
            return self.leaf(scope, level)
        varying = level == Level.THREAD

        def inner():
            return self.integer(scope, level, depth - 1)

        def binary(*operators):
            return lambda: f"({inner()} {self.rng.choice(operators)} {inner()})"

        def unsigned():
            return f"int64(uint64({inner()}) {self.rng.choice(('//', '%', '>>'))} uint64({self.rng.randint(1, 40)}))"

        return self.pick(
            (4, lambda: self.leaf(scope, level)),
            (varying and 2, lambda: self.integer(scope, Level.BLOCK, depth - 1)),
            (varying and 4, lambda: self.affine(scope)),
            (varying and self.has("rows and sums") and 3, lambda: self.row_or_column(scope)),
            (6, binary("+", "+", "-", "-", "*")),
            (2, binary("&", "|", "^")),
            (1, binary("//", "%")),
            (0.3, binary("and", "or")),
            (3, lambda: f"({inner()} {self.rng.choice(('//', '%'))} ({self.rng.choice(DIVISORS)}))"),
            (1, lambda: f"({inner()} {self.rng.choice(('<<', '>>'))} {self.rng.choice((1, 2, 5, 31, 32, 63))})"),
            (0.4, lambda: f"({inner()} {self.rng.choice(('<<', '>>'))} ({inner()} & 63))"),
            (1, lambda: f"({self.rng.choice('-~')}{inner()})"),
            (1, lambda: f"{self.rng.choice(('min', 'max'))}({inner()}, {inner()})"),
            (0.5, lambda: f"abs(int64({inner()}))"),
            (1, lambda: f"{self.rng.choice(('int32', 'int32', 'int16', 'int8'))}({inner()})"),
            (0.5, lambda: f"int64({self.rng.choice(('uint32', 'uint8'))}({inner()}))"),
            (self.has("edges") and 0.5, unsigned),
            (1.5, lambda: f"({inner()} if {self.condition(scope, level, depth - 1)} else {inner()})"),
            (0.4, lambda: f"({inner()} + {self.condition(scope, level, depth - 1)})"),
            (4, lambda: self.input(scope, level, depth - 1)),
            (varying and 3, lambda: self.state(scope, depth - 1)),
            (varying and self.has("floats") and 0.7, lambda: f"int64({self.real(scope, depth - 1)})"),
            (varying and bool(self.callees(scope)) and 1.5, lambda: self.call(scope, depth - 1)),
        )

    def real(self, scope, depth=1):
        """A small multiple of a quarter, so that no sum or product of these rounds."""
        return self.pick(
            (2, lambda: "f0"),
            (2, lambda: f"(float32({self.integer(scope, depth=depth)} % 509 - 200) * float32(0.25))"),
            (depth > 0, lambda: f"min(max(f0 {self.rng.choice('+-')} {self.real(scope, 0)}, -999.0), 999.0)"),
        )

    def condition(self, scope, level=Level.THREAD, depth=2):
        varying = level == Level.THREAD

        def value():
            return self.integer(scope, level, depth - 1)

        def inner():
            return self.condition(scope, level, depth - 1)

        def compare():
            return self.rng.choice(COMPARISONS)

        def bound():
            return self.rng.choice((self.rng.randint(0, self.plan.block_size), self.leaf(scope, Level.BLOCK)))

        return self.pick(
            (3, lambda: f"({value()} {compare()} {value()})"),
            (4, lambda: f"({value()} % {self.rng.choice((2, 3, 4, 5))} {compare()} 1)"),
            (1, lambda: f"({value()} & {self.rng.choice((1, 2, 4, 8, 16))} == 0)"),
            (varying and 4, lambda: f"({self.affine(scope, 1)} {compare()} {bound()})"),
            (varying and 1, lambda: f"({bound()} {compare()} {self.affine(scope)})"),
            (varying and 1, lambda: f"({self.rng.randint(-3, 9)} <= {self.affine(scope, 1)} < {bound()})"),
            (varying and 1.5, lambda: self.condition(scope, Level.BLOCK, depth)),
            (varying and 1, lambda: "b0"),
            (varying and self.has("floats") and 1, lambda: f"({self.real(scope, 0)} {compare()} f0)"),
            (depth > 0 and 2, lambda: f"({inner()} {self.rng.choice(('and', 'or'))} {inner()})"),
            (depth > 0 and 0.5, lambda: f"({inner()} {self.rng.choice('&|^')} {inner()})"),
            (depth > 0 and 0.5, lambda: f"(not {inner()})"),
        )

    def index(self, scope, size, level=Level.THREAD, depth=1):
        """An index of an axis of `size` elements, a number or an expression. It may be negative."""
        value = self.integer(scope, level, depth)
        forms = [f"{value} % {size}"] * 3 + [f"{value} % {size} - {size}", f"min(max({value}, -{size}), {size} - 1)"]
        if isinstance(size, int):
            forms += [str(self.rng.randrange(-size, size)), f"{value} & {(1 << size.bit_length() - 1) - 1}"]
        return self.rng.choice(forms)

    def stepping_index(self):
        """An index of `data` that is affine, and in bounds with no test."""
        thread, offset = self.rng.choice(("i", "t", "x", "cuda.threadIdx.x")), self.rng.randint(-40, 40)
        forms = [f"{thread} + {offset}", f"{offset} - {thread}", f"{thread} + n", f"{thread} - n", f"-1 - {thread}"]
        forms += [f"{self.rng.choice((2, 3, -2))} * {thread} + {offset}", f"y * cuda.blockDim.x + x + {offset}"]
        forms += [f"int8({thread} + 110)", f"uint8({thread} + 240)", f"{thread} // 2", f"{thread} ^ 1", thread]
        return self.rng.choice(forms)

    def input(self, scope, level, depth):
        """A load from an array that no thread writes."""
        varying = level == Level.THREAD

        def index(size):
            return self.index(scope, size, level, depth)

        def guarded():
            at = self.affine(scope) if self.rng.random() < 0.7 else self.leaf(scope, level)
            low, high = self.rng.choice(((0, "data.size"), ("-len(data)", "len(data)"), ("-n", "n"), (0, "n")))
            return f"(data[{at}] if {low} <= {at} < {high} else {self.constant()})"

        return self.pick(
            (2, lambda: f"data[{index(DATA_SIZE)}]"),
            (varying and 4, lambda: f"data[{self.stepping_index()}]"),
            (varying and 2, guarded),
            (varying and 1, lambda: f"int64(octets[{self.stepping_index()}])"),
            (2, lambda: f"table[{index(TABLE_ROWS)}, {index(TABLE_COLUMNS)}]"),
            (varying and 1, lambda: f"table[cuda.threadIdx.y % 8 - 1, cuda.threadIdx.x % {TABLE_COLUMNS} - 2]"),
            (varying and self.has("views") and 4, lambda: f"view[{index('len(view)')}]"),
            (varying and self.has("views") and 1, lambda: "len(view)"),
        )

    def view(self, scope):
        """A one-dimensional view of an input, never empty."""
        level = self.rng.choice((Level.BLOCK, Level.THREAD))
        start = self.index(scope, 50, level)
        return self.pick(
            (1, lambda: "data"),
            (2, lambda: f"data[{start}:]"),
            (1, lambda: f"data[{start}::{self.rng.choice((-1, 2, 3, -7))}]"),
            (1, lambda: "data[t : t + 3]"),
            (1, lambda: f"table[{self.index(scope, TABLE_ROWS, level)}]"),
            (1, lambda: f"table[:, {self.index(scope, TABLE_COLUMNS, level)}]"),
            (1, lambda: self.rng.choice(("view[::-1]", "view[len(view) // 2 :]", "view[:5]"))),
        )

    def place(self, scope, depth=1):
        """An element that only this thread touches."""
        own = self.plan.own_index
        return self.pick(
            (3, lambda: f"out[i, {self.index(scope, OUT_COLUMNS // 2, depth=depth)}]"),
            (self.has("views") and 1, lambda: f"out[i][{self.rng.randrange(OUT_COLUMNS // 2)}]"),
            (3, lambda: f"{self.rng.choice(('left', 'right'))}[{own}]"),
            (self.has("local") and 4, lambda: f"stack[{self.index(scope, STACK_SIZE, depth=depth)}]"),
            (self.has("barriers") and not scope.reading and 3, lambda: "tile[t]"),
        )

    def state(self, scope, depth):
        """A load from memory that threads write."""
        size = self.plan.block_size
        neighbours = (f"{size - 1} - t", "t - 1", f"(t + 1) % {size}", "t // 2", "-t", "0")
        return self.pick(
            (2, lambda: self.place(scope, depth)),
            (scope.reading and 3, lambda: f"tile[{self.rng.choice(neighbours)}]"),
            (scope.reading and 2, lambda: f"tile[{self.index(scope, size, depth=depth)}]"),
            (scope.reading and 1, lambda: f"bins[{self.index(scope, BINS, depth=depth)}]"),
        )

    def callees(self, scope, level=Level.THREAD):
        """The finished functions that control of `level` may call. Only those without barriers give a lone value."""
        reachable = [f for f in self.plan.functions if f.level >= level and f.reading == scope.reading]
        return [f for f in reachable if level < Level.THREAD or not f.returns_pair] if scope.loops < 3 else []

    def call(self, scope, depth, function=None):
        function = function or self.rng.choice(self.callees(scope))
        values = [self.integer(scope, depth=depth), self.integer(scope, depth=depth)]
        values += [self.integer(scope, Level.BLOCK, depth), "n", "m", ARRAYS]
        values += ["view"] * self.has("views") + ["stack"] * self.has("local") + ["tile, bins"] * self.has("barriers")
        return f"{function.name}({', '.join(values)})"
