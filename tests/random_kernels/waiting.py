"""Random statements in which threads wait for each other away from lock step."""

from dataclasses import replace

from .scope import HANDSHAKES, Level
from .statements import FULL, Statements, indent


class Waiting(Statements):
    def __init__(self, rng, plan):
        super().__init__(rng, plan)
        self.mailboxes = 0  # the rows of `flags` and `mailbox` that are taken

    def more_statements(self, scope):
        room = self.budget > 0 and scope.depth < 3
        converged = room and self.has("divergent warps") and scope.level <= Level.WARP
        at_top = scope.depth == 0 and self.mailboxes < HANDSHAKES
        return (
            (converged and 4, lambda: self.meeting_apart(scope)),
            (converged and 2, lambda: self.meeting_in_groups(scope)),
            (converged and at_top and 2, lambda: self.exchange_in_warp(scope)),
            (self.has("handshakes") and at_top and 4, lambda: self.handshake(scope)),
            (self.has("retries") and scope.loops < 2 and 1.5, lambda: self.lock_with_retries(scope)),
            (self.has("grid strides") and room and scope.depth == 0 and 5, lambda: self.grid_stride(scope)),
        )

    def filler(self, scope):
        """A statement or none, for a thread on its own."""
        inside = replace(scope, level=Level.THREAD, depth=scope.depth + 2, loop_level=None, may_return=False)
        return self.statement(inside) if self.rng.random() < 0.6 else []

    def meeting(self, scope, mask, source):
        """A function that gives the lines of one call, each time with other operands. All of them pair up."""
        kind = self.rng.choice(
            ("shfl_sync", "shfl_sync", "ballot_sync", "match_any_sync", "any_sync", "all_sync", "eq_sync")
        )

        def call():
            if kind == "shfl_sync":
                return [f"{self.variable()} = cuda.shfl_sync({mask}, int64({self.integer(scope)}), {source})"]
            if kind in ("ballot_sync", "match_any_sync"):
                value = self.condition(scope) if kind == "ballot_sync" else f"int64({self.integer(scope)} % 3)"
                return [f"{self.variable()} = int64(uint32(cuda.{kind}({mask}, {value})))"]
            return [f"b0 = cuda.{kind}({mask}, {self.condition(scope)})"]

        return call

    def apart(self, scope, call):
        """Each thread makes `call` once, but on different lines or in different iterations."""
        self.budget -= 1
        condition, counter, turn = self.condition(scope), self.fresh("k"), self.fresh("turn")

        def arm():
            return indent([*self.filler(scope), *call(), *self.filler(scope)])

        def in_a_loop(*after):
            body = [f"if {counter} == {turn}:", *arm(), *indent(after), *self.filler(scope)]
            header = self.rng.choice(([f"for {counter} in range(3):"], [f"for {counter} in range(3 + {turn}):"]))
            return [f"{turn} = {self.integer(scope)} % 3", *header, *indent(body)]

        may_end = self.has("returns") and scope.function is None and scope.may_return and not scope.reading
        rare = f"t % 5 == 1 and {condition}"
        return self.pick(
            (3, lambda: [f"if {condition}:", *arm(), "else:", *arm()]),
            (1, lambda: [f"if {condition}:", *arm(), f"elif {self.condition(scope)}:", *arm(), "else:", *arm()]),
            (2, lambda: [f"{turn} = {condition}", f"if {turn}:", *arm(), f"if not {turn}:", *arm()]),
            (3, lambda: in_a_loop(*self.rng.choice(((), ("break",), ("continue",))))),
            (
                may_end and 3,
                lambda: [f"if {rare}:", *arm(), "    out[i, 0] += v0 + v1 + v2 + v3 + b0", "    return", *call()],
            ),
        )

    def live_lanes(self):
        name = self.fresh("members")
        return name, [f"{name} = int64(uint32(cuda.ballot_sync({FULL}, True)))"]

    def meeting_apart(self, scope):
        members, lines = self.live_lanes()
        distance = self.rng.choice((1, 5, 16))
        source = f"(cuda.laneid ^ {distance} if {members} >> (cuda.laneid ^ {distance}) & 1 else cuda.laneid)"
        return [*lines, *self.apart(scope, self.meeting(scope, self.rng.choice((FULL, members)), source))]

    def meeting_in_groups(self, scope):
        """The lanes of a warp split into groups, each with a mask of its own."""
        members, lines = self.live_lanes()
        group, size = self.fresh("group"), self.rng.choice((4, 16))
        lines.append(
            self.rng.choice(
                (
                    f"{group} = int64(uint32(cuda.match_any_sync({members}, int64({self.integer(scope)} % 3))))",
                    f"{group} = {members} & {2**size - 1} << (cuda.laneid & {-size})",
                )
            )
        )
        call = self.meeting(scope, group, f"cuda.ffs({group}) - 1")
        return [*lines, *(self.apart(scope, call) if self.rng.random() < 0.6 else call())]

    def mailbox_row(self):
        self.mailboxes += 1
        return self.mailboxes - 1

    def exchange_in_warp(self, scope):
        row, (members, lines) = self.mailbox_row(), self.live_lanes()
        other = f"i - cuda.laneid + cuda.ffs({members} >> cuda.laneid >> 1 << cuda.laneid << 1 or {members}) - 1"

        def call():
            read = f"{self.variable()} += mailbox[{row}, {other}]"
            return [f"mailbox[{row}, i] = {self.integer(scope)}", f"cuda.syncwarp({FULL})", read]

        return [*lines, *self.apart(scope, call)]

    def handshake(self, scope):
        """Each thread takes a value from another, which may be in a later warp or block and wait for a third first."""
        row, threads, other = self.mailbox_row(), self.plan.threads, self.fresh("other")
        distance, name = self.rng.choice((1, 3, 32, self.plan.block_size, threads // 2)), self.variable()
        is_there = f"cuda.atomic.add(flags, ({row}, {other}), 0) != 0"
        wait = self.rng.choice(
            (
                [f"while not {is_there}:", "    pass"],
                [f"for {self.fresh('k')} in range(10**7):", f"    if {is_there}:", "        break"],
                ["seen = False", "while not seen:", f"    seen = {is_there}"],
            )
        )
        take = [*wait, "cuda.threadfence()", f"{name} += mailbox[{row}, {other}]"]
        give = [f"mailbox[{row}, i] = {name}", "cuda.threadfence()", f"cuda.atomic.exch(flags, ({row}, i), 1)"]
        waits_first = f"i < {other} and i % 8 != 7 and {self.condition(scope)}"
        lines = [f"{other} = (i + {distance}) % {threads}", f"if {waits_first}:", *indent([*take, *give])]
        return [*lines, "else:", *indent([*give, *take])]

    def grid_stride_header(self, counter, most):
        start = self.rng.choice((0, 0, 3, 10**15))
        stop = f"{start} + {self.rng.choice(('n', self.rng.randint(1, most * self.plan.block_size)))}"
        return f"for {counter} in range({start} + cuda.grid(1), {stop}, cuda.gridsize(1)):"

    def grid_stride(self, scope):
        counter = self.fresh("k")
        header = self.grid_stride_header(counter, 9)
        self.budget -= 1
        inside = replace(scope, level=Level.THREAD, depth=1, loops=1, counters=((counter, Level.THREAD),))
        return [header, *indent([f"{self.variable()} += data[{counter} % 1000]", *self.block(inside, 2)])]

    def lock_with_retries(self, scope):
        counter, is_taken = self.fresh("k"), "cuda.atomic.cas(lock, 0, 0, 1) == 0"
        update = [f"guarded[{self.leaf(scope, Level.THREAD)} % 3] += {self.leaf(scope, Level.THREAD)}"]
        if self.rng.random() < 0.5:
            update = [
                self.grid_stride_header(step := self.fresh("k"), 4),
                f"    guarded[{step} % 3] += data[{step} % 99]",
            ]
        critical = ["cuda.threadfence()", *update, "cuda.threadfence()", "cuda.atomic.exch(lock, 0, 0)"]
        header = f"for {counter} in range(10**7):"
        if self.rng.random() < 0.5:
            return [header, *indent([f"if {is_taken}:", *indent([*critical, "break"])])]
        return [header, f"    if {is_taken}:", "        break", *critical]
