"""Random statements, as lists of lines."""

from dataclasses import replace

from .expressions import Expressions
from .scope import BINS, BLOCK_VARIABLES, OUT_COLUMNS, VARIABLES, Level

FULL = "0xFFFFFFFF"
DEEPEST = 4


def indent(lines):
    return [f"    {line}" for line in lines]


class Statements(Expressions):
    def __init__(self, rng, plan):
        super().__init__(rng, plan)
        self.budget = 0  # the compound statements that the function in hand may still get
        self.names = 0

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def variable(self):
        return self.rng.choice(VARIABLES)

    def block(self, scope, most=3):
        return [line for _ in range(self.rng.randint(1, most)) for line in self.statement(scope)]

    def body(self, scope, **changes):
        self.budget -= 1
        return indent(self.block(replace(scope, depth=scope.depth + 1, **changes)))

    def statement(self, scope):
        room = self.budget > 0 and scope.depth < DEEPEST
        loops = room and scope.loops < 3
        barriers = self.has("barriers") and scope.level == Level.BLOCK
        callees = self.callees(scope, scope.level)
        return self.pick(
            (7, lambda: self.assignment(scope)),
            (4, lambda: self.store(scope)),
            (room and 6, lambda: self.branch(scope)),
            (loops and 3, lambda: self.for_loop(scope)),
            (loops and 2, lambda: self.while_loop(scope)),
            (loops and 1, lambda: self.walk(scope)),
            (1, lambda: self.neighbouring_stores(scope)),
            (room and 1, lambda: self.store_in_both_arms(scope)),
            (scope.loop_level is not None and 4, lambda: self.leave_loop(scope)),
            (self.has("returns") and scope.may_return and 1, lambda: self.early_return(scope)),
            (self.has("swaps") and 1.5, lambda: ["left, right = right, left"]),
            (self.has("views") and 1.5, lambda: [f"view = {self.view(scope)}"]),
            (self.has("atomics") and 2, lambda: self.atomic(scope)),
            (self.has("locks") and scope.loops < 2 and 1, lambda: self.locked(scope)),
            (barriers and 3, lambda: self.barrier(scope)),
            (barriers and not scope.reading and 4, lambda: self.exchange(scope)),
            (self.has("warps") and scope.level <= Level.WARP and 4, lambda: self.warp_operation(scope)),
            (bool(callees) and 3, lambda: self.call_statement(scope, self.rng.choice(callees))),
            *self.more_statements(scope),
        )

    def more_statements(self, scope):
        """Further (weight, function) pairs for `statement`."""
        return ()

    def assignment(self, scope):
        name, operator = self.variable(), self.rng.choice(("+", "+", "-", "*", "^", "|", "//", "%"))
        uniform = self.rng.choice(BLOCK_VARIABLES)
        line = self.pick(
            (4, lambda: f"{name} = {self.integer(scope, depth=3)}"),
            (2, lambda: f"{name} = {self.integer(scope, Level.BLOCK, 1)}"),
            (2, lambda: f"{name} = {self.affine(scope)}"),
            (2, lambda: f"{name} += {self.leaf(scope, Level.BLOCK)}"),
            (3, lambda: f"{name} {operator}= {self.integer(scope)}"),
            (1, lambda: f"v0, v1, v2 = v1, v2, v0 + {self.leaf(scope, Level.THREAD)}"),
            (1, lambda: f"b0 = {self.condition(scope)}"),
            (self.has("floats") and 2, lambda: f"f0 = {self.real(scope)}"),
            (scope.level == Level.BLOCK and 3, lambda: f"{uniform} = {self.integer(scope, Level.BLOCK)}"),
        )
        return [line]

    def store(self, scope, place=None):
        return [f"{place or self.place(scope)} {self.rng.choice(('=', '+=', '+=', '^=', '-='))} {self.integer(scope)}"]

    def neighbouring_stores(self, scope):
        first, array = self.rng.randrange(4), self.rng.choice(("left", "right"))
        places = [f"out[i, {first + k}]" for k in range(3)]
        if self.plan.own_index == "2 * i + 1":
            places = [f"{array}[2 * i]", f"{array}[2 * i + 1]"]
        return [
            line for at in places for line in self.store(scope, at) + self.assignment(scope)[: self.rng.randrange(2)]
        ]

    def store_in_both_arms(self, scope):
        place, inside = self.place(scope), replace(scope, level=Level.THREAD)
        arms = [self.body(scope, level=Level.THREAD) + indent(self.store(inside, place)) for _ in range(2)]
        return [f"if {self.condition(scope)}:", *arms[0], "else:", *arms[1]]

    def walk(self, scope):
        """A loop whose loads move linearly, from either side of 0."""
        counter, level = self.fresh("k"), self.rng.choice((Level.BLOCK, Level.THREAD))
        start, step = (
            f"{self.index(scope, 20, level)} + {self.rng.choice((0, 3, 20))}",
            self.rng.choice((1, 1, 2, -1, -3)),
        )
        index = f"{self.rng.choice((1, 1, 2, -1))} * {counter} + {self.rng.choice(('0', 'm', 't', '2 * t', 'i - 3'))}"
        total = self.place(scope) if self.has("rows and sums") else self.variable()
        loads = [f"{total} += data[{index}]", f"{self.variable()} ^= table[{counter} % 2, {counter} // 9]"]
        header = f"for {counter} in range({start}, {start} + {self.index(scope, 9, level)} * {step}, {step}):"
        return self.loop(scope, header, level, counter, loads[: self.rng.randint(1, 2)])

    def control_level(self, scope):
        """The level of a new branch or loop. Barriers and shuffles need control that stays converged."""
        weights = (4 if self.has("barriers") or self.has("warps") else 1.5, self.has("warps"), 4)
        return self.rng.choices(list(Level), weights)[0]

    def branch(self, scope):
        level = self.control_level(scope)
        inside = max(level, scope.level)
        lines = [f"if {self.condition(scope, level)}:", *self.body(scope, level=inside)]
        if self.rng.random() < 0.2:
            lines += [f"elif {self.condition(scope, level)}:", *self.body(scope, level=inside)]
        if self.rng.random() < 0.5:
            lines += ["else:", *self.body(scope, level=inside)]
        return lines

    def loop(self, scope, header, level, counter, first=()):
        """`header`, a body and perhaps an else. Even with uniform bounds, threads may leave the loop one by one."""
        inside = max(level, scope.level, self.rng.choice((Level.BLOCK, Level.BLOCK, Level.THREAD)))
        counters = (*scope.counters, (counter, inside)) if counter not in VARIABLES else scope.counters
        body = self.body(scope, level=inside, loop_level=inside, loops=scope.loops + 1, counters=counters)
        lines = [header, *indent(first), *body]
        if self.rng.random() < 0.15 and header != "while True:":
            lines += ["else:", *self.body(scope, level=inside)]
        return lines

    def for_loop(self, scope):
        level = self.control_level(scope)
        start = self.leaf(scope, level)
        count = f"{self.integer(scope, level, 1)} % {self.rng.randint(2, 6)}"
        step = self.rng.choice((1, 2, 3, -1, -2))
        iterables = [f"range({count})"] * 3 + [
            f"range({self.rng.randint(0, 4)})",
            f"range({count}, {self.rng.randint(-2, 5)}, {step})",
            f"range({start}, {start} + {count} * {step}, {step})",
            f"range(int32({count}), int32(4))",
            f"range(-2, 5, {self.integer(scope, level, 1)} % 3 + 2)",
            f"range({count} - 2, 2, {self.leaf(scope, level)} % 2 * 3 - 1)",
            f"({self.constant()}, {self.constant()}, {self.constant()})",
        ]
        if self.has("edges"):
            iterables += [f"range(int32(2147483647 - {count}), int32(2147483647), int32(2))"]
        if level == Level.THREAD:
            iterables += [f"range(t, {self.rng.randint(1, 3 * self.plan.block_size)}, {self.plan.block_size})"] * 2
            iterables += ["view[:3]"] * self.has("views")
        counter = self.variable() if self.rng.random() < 0.3 else self.fresh("k")
        return self.loop(scope, f"for {counter} in {self.rng.choice(iterables)}:", level, counter)

    def while_loop(self, scope):
        level, counter = self.control_level(scope), self.fresh("k")
        limit = f"{self.integer(scope, level, 1)} % {self.rng.randint(2, 6)}"
        start, header, first = self.rng.choice(
            (
                ("0", f"while {counter} < {limit}:", [f"{counter} += 1"]),
                ("0", f"while {counter} < 4 and {self.condition(scope, level)}:", [f"{counter} += 1"]),
                (f"{limit} * 3", f"while {counter} > 0:", [f"{counter} //= 2"]),
                ("0", "while True:", [f"{counter} += 1", f"if {counter} > {limit}:", "    break"]),
            )
        )
        loop = self.loop(scope, header, level, counter, first)
        # Half of them step last. A draw for that would change what every known seed gives.
        if len(first) == 1 and len(loop) % 2 == 0 and not any("continue" in line for line in loop):
            end = loop.index("else:") if "else:" in loop else len(loop)
            loop = [header, *loop[2:end], loop[1], *loop[end:]]
        return [f"{counter} = {start}", *loop, f"{self.variable()} {self.rng.choice(('=', '+='))} {counter}"]

    def leave(self, scope, allowed, last):
        """`last` under a condition, where control as divergent as `allowed` may reach it."""
        if scope.level > allowed:
            return self.store(scope)
        before = self.assignment(replace(scope, level=allowed)) if self.rng.random() < 0.4 else []
        return [f"if {self.condition(scope, allowed)}:", *indent([*before, *last])]

    def leave_loop(self, scope):
        return self.leave(scope, scope.loop_level, [self.rng.choice(("break", "continue"))])

    def return_value(self, scope):
        return f"return {', '.join(self.integer(scope) for _ in range(1 + scope.function.returns_pair))}"

    def early_return(self, scope):
        if scope.function:
            return self.leave(scope, scope.function.level, [self.return_value(scope)])
        # Most threads should live to run the rest.
        rare = self.rng.choice((f"t >= {self.plan.block_size * 3 // 4}", "data[i] % 4 == 0", "t < 3", "block == 1"))
        return [f"if {rare} and {self.condition(scope)}:", f"    out[i, 0] += {self.variable()}", "    return"]

    def call_statement(self, scope, function):
        targets = self.rng.sample(VARIABLES, 1 + function.returns_pair)
        return [f"{', '.join(targets)} = {self.call(scope, 1, function)}"]

    def atomic(self, scope):
        row = self.rng.randrange(4)
        operation, value = ("add", "max", "min", "xor")[row], self.integer(scope)
        shared = self.has("barriers") and not scope.reading
        own = f"(i, {self.rng.randrange(OUT_COLUMNS // 2)})"
        line = self.pick(
            (3, lambda: f"cuda.atomic.{operation}(counts, ({row}, {self.index(scope, BINS)}), int32({value}))"),
            (shared and 3, lambda: f"cuda.atomic.add(bins, {self.index(scope, BINS)}, int32({value}))"),
            (1, lambda: f"{self.variable()} = cuda.atomic.{operation}(out, {own}, int64({value}))"),
        )
        return [line]

    def locked(self, scope):
        update = f"guarded[{self.leaf(scope, Level.THREAD)} % 3] += {self.leaf(scope, Level.THREAD)}"
        critical = ["cuda.threadfence()", update, "cuda.threadfence()", "cuda.atomic.exch(lock, 0, 0)"]
        if self.rng.random() < 0.5:
            return ["while cuda.atomic.cas(lock, 0, 0, 1) != 0:", "    pass", *critical]
        return ["while True:", *indent(["if cuda.atomic.cas(lock, 0, 0, 1) == 0:", *indent([*critical, "break"])])]

    def barrier(self, scope):
        # What a thread that has returned adds to `and` is not documented.
        reductions = ["count", "or"] + ["and"] * (not self.has("returns"))
        target = self.rng.choice((*BLOCK_VARIABLES, self.variable()))
        reduction = f"{target} = cuda.syncthreads_{self.rng.choice(reductions)}(int32({self.condition(scope)}))"
        return [self.rng.choice(("cuda.syncthreads()", reduction))]

    def exchange(self, scope):
        """Threads read each other's slots between two barriers. Only the kernel's return may skip the second."""
        inside = replace(scope, depth=scope.depth + 1, reading=True, loop_level=None, may_return=scope.function is None)
        lines = [f"tile[t] = {self.integer(scope)}", "cuda.syncthreads()"]
        lines += [f"{self.variable()} += {self.state(inside, 1)}", *self.block(inside, 2)]
        return [*lines, "cuda.syncthreads()"]

    def warp_operation(self, scope):
        name, value, condition = self.variable(), self.integer(scope), self.condition(scope)
        distance = self.rng.choice((1, 2, 3, 8, 16, 31))
        lane = f"({self.leaf(scope, Level.THREAD)} & 31)"
        kind, operand, source = self.rng.choice(
            (
                ("shfl_sync", lane, lane),
                ("shfl_xor_sync", distance, f"(cuda.laneid ^ {distance})"),
                ("shfl_up_sync", distance, f"max(cuda.laneid - {distance}, 0)"),
                ("shfl_down_sync", distance, f"min(cuda.laneid + {distance}, 31)"),
            )
        )
        shuffle = [f"{name} = cuda.{kind}({FULL}, {value}, {operand})"]
        if self.has("returns") or self.plan.block_size % 32:
            # What comes from a lane that is not there is undefined, and must not be used.
            shuffle = [
                f"members = int64(uint32(cuda.ballot_sync({FULL}, True)))",
                f"moved = cuda.{kind}(members, {value}, {operand})",
                f"if (members >> {source}) & 1:",
                f"    {name} = moved",
            ]
        among_some = [
            f"b0 = {condition}",
            f"members = int64(uint32(cuda.ballot_sync({FULL}, b0)))",
            "if b0:",
            f"    {name} = cuda.shfl_sync(members, {value}, cuda.ffs(members) - 1)",
        ]
        vote = [f"b0 = cuda.{self.rng.choice(('any', 'all'))}_sync({FULL}, {condition})"]
        ballot = [f"{name} = int64(uint32(cuda.ballot_sync({FULL}, {condition})))"]
        return self.rng.choice((shuffle, shuffle, shuffle, among_some, vote, ballot))
