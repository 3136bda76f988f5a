"""A GPU in plain Python. Each thread is a generator, which yields where it must wait; all blocks run at once."""

import contextlib
import itertools
import operator
from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np

from .memory import Allocation, Array, Undefined

MOST_STEPS = 40_000
POLL = "poll"
BARRIERS = {"syncthreads": len, "syncthreads_count": sum, "syncthreads_or": any, "syncthreads_and": all}
VOTES = {
    "any_sync": lambda _, values: any(values.values()),
    "all_sync": lambda _, values: all(values.values()),
    "eq_sync": lambda _, values: len(set(map(bool, values.values()))) == 1,
    "ballot_sync": lambda _, values: sum(bool(value) << lane for lane, value in values.items()),
    "match_any_sync": lambda own, values: sum((value == own) << lane for lane, value in values.items()),
}
SHUFFLES = {
    "shfl_sync": lambda lane, operand: operand,
    "shfl_xor_sync": operator.xor,
    "shfl_up_sync": operator.sub,
    "shfl_down_sync": operator.add,
}
WAITS = {*BARRIERS, *VOTES, *SHUFFLES, "syncwarp"}


class Garbage:
    """What a shuffle takes from a lane that is not there. It may be moved, but not looked at."""

    def refuse(self, *_):
        raise Undefined("a value from an absent lane is used")

    __bool__ = __eq__ = __int__ = __index__ = refuse


@dataclass
class Block:
    position: SimpleNamespace
    epoch: int = 0  # the barriers that it has passed
    shared_arrays: list = field(default_factory=list)
    shared_seen: dict = field(default_factory=dict)
    waiting: dict = field(default_factory=dict)  # thread: (site, *operands), where a site is (name, line, column)


def coordinates(shape):
    return [SimpleNamespace(x=x, y=y, z=z) for z, y, x in itertools.product(*map(range, reversed(shape)))]


class Machine:
    """Runs one launch. Programs see it as `cuda`."""

    def __init__(self, grid, block):
        self.gridDim, self.blockDim = (SimpleNamespace(**dict(zip("xyz", shape))) for shape in (grid, block))
        self.blocks, self.threads = [Block(position) for position in coordinates(grid)], coordinates(block)
        self.block = self.thread = self.steps = self.signals = 0
        self.lock = None
        self.local = SimpleNamespace(array=self.allocate)
        self.shared = SimpleNamespace(array=self.shared_array)
        self.atomic = SimpleNamespace(
            add=self.commuting(operator.add),
            xor=self.commuting(operator.xor),
            max=self.commuting(max),
            min=self.commuting(min),
            cas=lambda array, index, old, new: array.update(index, "lock", lambda now: new if now == old else now),
            exch=self.signal,
        )

    threadIdx = property(lambda self: self.threads[self.thread])
    blockIdx = property(lambda self: self.blocks[self.block].position)
    epoch = property(lambda self: self.blocks[self.block].epoch)
    laneid = property(lambda self: self.thread % 32)

    def grid(self, rank):
        x = self.blockIdx.x * self.blockDim.x + self.threadIdx.x
        return x if rank == 1 else (x, self.blockIdx.y * self.blockDim.y + self.threadIdx.y)

    def gridsize(self, _):
        return self.gridDim.x * self.blockDim.x

    def threadfence(self):
        pass

    @staticmethod
    def ffs(value):
        return (value & -value).bit_length()

    @staticmethod
    def commuting(combine):
        return lambda array, index, value: array.update(index, combine, lambda old: combine(old, value))

    def signal(self, array, index, value):
        self.signals += 1
        return array.update(index, "lock", lambda _: value)

    def holds_lock(self):
        return self.lock.allocation.values[0] != 0

    def allocate(self, size, cast):
        return Array(Allocation(self, cast.dtype, [None] * size), np.arange(size))

    def shared_array(self, size, cast):
        """The block's nth array, for the nth call by each thread."""
        block = self.blocks[self.block]
        nth = block.shared_seen[self.thread] = block.shared_seen.get(self.thread, -1) + 1
        if nth == len(block.shared_arrays):
            block.shared_arrays.append(self.allocate(size, cast))
        return block.shared_arrays[nth]

    def count_step(self):
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise Undefined("too many steps")

    def launch(self, kernel, arguments):
        threads = [[kernel(*arguments) for _ in self.threads] for _ in self.blocks]
        for block in self.blocks:
            block.waiting = dict.fromkeys(range(len(self.threads)), (("start",),))
        while any(block.waiting for block in self.blocks):
            signals, has_moved = self.signals, False
            for number, block in enumerate(self.blocks):
                for thread, answer in answers_for(block).items():
                    self.block, self.thread = number, thread
                    before = block.waiting.pop(thread)
                    with contextlib.suppress(StopIteration):
                        block.waiting[thread] = threads[number][thread].send(answer)
                    has_moved |= before[0][0] != POLL or before != block.waiting.get(thread)
                    if self.holds_lock():
                        raise Undefined("a thread stops with the lock")
            if not has_moved and signals == self.signals:
                raise Undefined("threads wait in different places")


def answers_for(block):
    """What each thread that can go on gets for its request."""
    free = dict.fromkeys(thread for thread, (site, *_) in block.waiting.items() if site[0] not in WAITS)
    return free | answer_warps(block.waiting) or answer_barrier(block)


def answer_warps(waiting):
    """Completes a warp operation once all the live lanes of its mask are at one of its kind, with that mask."""
    answers = {}
    for thread, ((name, *_), *operands) in waiting.items():
        if thread in answers or name in BARRIERS or name not in WAITS:
            continue
        first, mask = thread - thread % 32, operands[0]
        lanes = {k: waiting[first + k] for k in range(32) if mask >> k & 1 and first + k in waiting}
        if thread - first in lanes and all((site[0], *rest[:1]) == (name, mask) for site, *rest in lanes.values()):
            answers |= {first + lane: warp_result(name, lane, lanes) for lane in lanes}
    return answers


def answer_barrier(block):
    sites = {request[0] for request in block.waiting.values()}
    if len(sites) != 1 or (name := min(sites)[0]) not in BARRIERS:
        return {}
    block.epoch += 1
    votes = [bool(request[-1]) for request in block.waiting.values()]
    return dict.fromkeys(block.waiting, int(BARRIERS[name](votes)))


def warp_result(name, lane, requests):
    """`requests` has (site, mask, value, ...) for each lane that takes part."""
    if name == "syncwarp":
        return None
    if name in VOTES:
        return VOTES[name](requests[lane][2], {k: request[2] for k, request in requests.items()})
    source = SHUFFLES[name](lane, requests[lane][3])
    source = source if 0 <= source < 32 else lane
    return requests[source][2] if source in requests else Garbage()
