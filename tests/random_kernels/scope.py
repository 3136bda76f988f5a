"""What the generator knows at one point of a program, which is enough to keep the program free of races."""

import enum
from dataclasses import dataclass, field

DATA_SIZE = 1100
TABLE_ROWS, TABLE_COLUMNS = 9, 13
OUT_COLUMNS = 14
STACK_SIZE = 5
BINS = 8
HANDSHAKES = 3

FEATURES = (
    "atomics",
    "barriers",
    "edges",
    "floats",
    "functions",
    "local",
    "locks",
    "returns",
    "swaps",
    "views",
    "warps",
)
WAITING_FEATURES = ("divergent warps", "grid strides", "handshakes", "retries")
# These leave a seed's program as it is unless they are allowed, which tests that name a seed count on.
OPTIONAL_FEATURES = (*WAITING_FEATURES, "rows and sums")

# Every function has the same variables. BLOCK_VARIABLES hold one value for the whole block. The rest hold anything,
# often a uniform or affine value, which tempts a compiler to treat them as such.
BLOCK_VARIABLES = ("u0", "u1")
VARIABLES = ("v0", "v1", "v2", "v3")
ARRAYS = "data, table, octets, out, left, right, counts, lock, guarded"


class Level(enum.IntEnum):
    """The threads that are sure to agree on a value, or to reach a statement together."""

    BLOCK = 0
    WARP = 1
    THREAD = 2


@dataclass(frozen=True)
class Function:
    name: str
    level: Level  # the most divergent control that may call it
    reading: bool
    returns_pair: bool


@dataclass
class Plan:
    """The choices that hold for a whole program."""

    grid: tuple
    block: tuple
    features: frozenset
    own_index: str  # this thread's element of `left` and `right`
    functions: list = field(default_factory=list)

    @property
    def block_size(self):
        return self.block[0] * self.block[1] * self.block[2]

    @property
    def threads(self):
        return self.block_size * self.grid[0] * self.grid[1] * self.grid[2]


@dataclass(frozen=True)
class Scope:
    level: Level = Level.BLOCK
    depth: int = 0
    loops: int = 0
    loop_level: Level | None = None  # the most divergent control that may break or continue
    function: Function | None = None
    may_return: bool = True
    reading: bool = False  # shared memory is read by all and written by none; otherwise each thread has its own slot
    counters: tuple = ()  # (name, level) of the loop counters in reach
