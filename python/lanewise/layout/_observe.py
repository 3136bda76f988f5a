"""Runs a hardware copy on numbered data, to see what goes where."""

from __future__ import annotations

import difflib
import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from lanewise import _core, cuda, ops
from lanewise._kernel import Kernel, jit
from lanewise._pictures import Indices, Picture, Pictured, owner_table, thread_table

_DIGIT_BITS = 7  # every element type holds the numbers below 2**7 exactly
_MOST_ELEMENTS = 1 << 26
_SURFACE_BYTES = 64


class _Copy(NamedTuple):
    operation: str
    itemsize: int  # 0 if any will do
    rows: int
    row_bytes: int
    blocks: int
    transposes: bool
    packs: bool

    @property
    def is_block(self) -> bool:
        return self.operation.startswith("block")

    @property
    def is_matrix(self) -> bool:
        return self.operation.endswith("matrix")

    @property
    def stores(self) -> bool:
        return self.operation.removeprefix("block_").startswith("st")

    @property
    def lanes(self) -> int:
        return 16 if self.is_block else 32


@dataclass(frozen=True, eq=False, repr=False)
class Observation(Pictured):
    """What one run of a copy did."""

    name: str
    table: Indices  # [lane, value] -> the flat index in the row-major array, or -1
    shape: tuple[int, int]
    origin: tuple[int, int]
    dtype: np.dtype[Any]
    device: str
    emulated: bool

    @property
    def layout(self) -> _core.Layout | _core.ComposedLayout | None:
        """The layout that `table` follows, if there is one. Away from the origin it has an offset."""
        return _core.recover(self.table)

    def picture(self) -> Picture:
        array = "target" if _find(self.name).stores else "source"
        how = "emulated" if self.emulated else "the real instruction"
        return Picture(
            [
                f"{self.name} on {self.device} ({how})",
                f"{array}: {self.dtype}[{self.shape[0]}, {self.shape[1]}], from {self.origin}",
                thread_table(f"Each thread's values, as flat indices of the {array}", self.table),
                owner_table(f"The owner of each element of the {array}", self.table, self.shape[1]),
                f"layout, (thread, value) -> flat index: {self.layout or 'none'}",
            ]
        )

    def __repr__(self) -> str:
        return f"<observation of {self.name}: {self.layout or 'no layout'}>"


def copies() -> list[str]:
    """The names that `observe` knows."""
    return list(_core.hardware_copies())


def _find(name: str) -> _Copy:
    known = _core.hardware_copies()
    if name in known:
        return _Copy(*known[name])
    spelled = {other.lower(): other for other in known}
    nearest = (spelled[other] for other in difflib.get_close_matches(name.lower(), spelled, 5, 0))
    raise _core.LayoutError(f"there is no copy named {name!r}; the nearest are {', '.join(nearest)}")


@functools.cache
def _kernel(copy: _Copy, dtype: np.dtype[Any], count: int, tile_size: int) -> Kernel:
    """Moves `count` values a lane between `held` and the place in `memory` that each lane is given."""
    shape, blocks = (copy.rows, copy.row_bytes // dtype.itemsize), copy.blocks
    transposes, packs = copy.transposes, copy.packs

    def share(target: Any, source: Any) -> None:
        cuda.syncwarp()
        for k in range(cuda.laneid, tile_size, 32):
            target[k] = source[k]
        cuda.syncwarp()

    def ldmatrix(memory: Any, held: Any, places: Any) -> None:
        tile = cuda.shared.array(tile_size, dtype)
        share(tile, memory)
        held[cuda.laneid] = ops.ldmatrix(tile, places[cuda.laneid], count // 2, transposes)

    def stmatrix(memory: Any, held: Any, places: Any) -> None:
        tile = cuda.shared.array(tile_size, dtype)
        share(tile, memory)
        values = cuda.local.array(count, dtype)
        values[:] = held[cuda.laneid]
        ops.stmatrix(tile, places[cuda.laneid], values, transposes)
        share(memory, tile)

    def load_vector(memory: Any, held: Any, places: Any) -> None:
        held[cuda.laneid] = ops.load_vector(memory, places[cuda.laneid], count)

    def store_vector(memory: Any, held: Any, places: Any) -> None:
        values = cuda.local.array(count, dtype)
        values[:] = held[cuda.laneid]
        ops.store_vector(memory, places[cuda.laneid], values)

    def block_load_2d(memory: Any, held: Any, places: Any) -> None:
        held[cuda.laneid] = ops.block_load_2d(memory, (places[0], places[1]), shape, transposes, packs, blocks)

    def block_store_2d(memory: Any, held: Any, places: Any) -> None:
        values = cuda.local.array(count, dtype)
        values[:] = held[cuda.laneid]
        ops.block_store_2d(memory, (places[0], places[1]), shape, values)

    kernels = ldmatrix, stmatrix, load_vector, store_vector, block_load_2d, block_store_2d
    kernel: Kernel = jit(next(each for each in kernels if each.__name__ == copy.operation))
    return kernel


def _follow(size: int, dtype: np.dtype[Any], move: Callable[[Any], Any]) -> Indices:
    """The place that each of `move`'s results came from, or -1. Places are numbered one digit at a time."""
    numbers = np.arange(1, size + 1)
    digits = (
        move((numbers >> shift & (1 << _DIGIT_BITS) - 1).astype(dtype)).astype(np.int64) << shift
        for shift in range(0, size.bit_length(), _DIGIT_BITS)
    )
    places: Indices = sum(digits, np.array(-1))
    return places


def _pair(what: str, given: Sequence[int]) -> tuple[int, int]:
    if np.shape(given) != (2,):
        raise _core.LayoutError(f"{what} must be two integers, rows first, but is {given!r}")
    return operator.index(given[0]), operator.index(given[1])


def _element_type(name: str, copy: _Copy, given: DTypeLike | None) -> np.dtype[Any]:
    dtype = np.dtype(f"u{copy.itemsize or min(copy.row_bytes, 4)}" if given is None else given)
    if dtype.kind not in "iuf" or dtype.itemsize > min(copy.row_bytes, 8) or copy.itemsize not in (0, dtype.itemsize):
        bits = 8 * copy.itemsize or f"at most {8 * min(copy.row_bytes, 8)}"
        raise _core.LayoutError(f"{name} moves integers or floats of {bits} bits, not {dtype}")
    return dtype


def _places(copy: _Copy, columns: int, shape: tuple[int, int], origin: tuple[int, int]) -> Indices:
    """A block's origin; else where each lane's piece starts. Matrices go down first, and vectors across."""
    if copy.is_block:
        return np.array(origin)
    lane = np.arange(copy.lanes) % (copy.rows or copy.lanes)
    height, width = shape[0] - origin[0], shape[1] - origin[1]
    if copy.is_matrix:
        across, down = np.divmod(lane, max(height // 8 * 8, 1))
    else:
        down, across = np.divmod(lane, max(width // columns, 1))
    if min(origin) < 0 or down.max() >= height or (across.max() + 1) * columns > width:
        raise _core.LayoutError(f"{lane.max() + 1} pieces of {columns} elements do not fit in {shape} from {origin} on")
    places: Indices = (origin[0] + down) * shape[1] + origin[1] + across * columns
    if (places % columns).any():
        raise _core.LayoutError(f"misaligned address: the origin's column and the width must be multiples of {columns}")
    return places


def observe(
    name: str,
    *,
    dtype: DTypeLike | None = None,
    shape: Sequence[int] | None = None,
    origin: Sequence[int] = (0, 0),
    device: str | _core.Device | None = None,
) -> Observation:
    """Run the copy `name` at `origin` of a row-major array, and see which lane gets or gives each element.

    By default the array is as small as the copy allows, and holds unsigned integers.
    """
    copy = _find(name)
    element = _element_type(name, copy, dtype)
    rows, columns = copy.rows or copy.lanes, copy.row_bytes // element.itemsize
    start = _pair("the origin", origin)
    width = max(columns + max(start[1], 0), _SURFACE_BYTES // element.itemsize if copy.is_block else 0)
    extents = (rows + max(start[0], 0), width) if shape is None else _pair("the shape", shape)
    size = extents[0] * extents[1]
    if min(extents) < 1 or size > _MOST_ELEMENTS:
        raise _core.LayoutError(
            f"the shape must be positive and hold at most {_MOST_ELEMENTS} elements, but is {extents}"
        )
    places = _places(copy, columns, extents, start)
    # Only the stretch that a matrix copy reaches has to fit in shared memory.
    skipped = int(places.min()) if copy.is_matrix else 0
    tile_size = int(places.max()) + columns - skipped if copy.is_matrix else 0
    count = -(-rows * columns // copy.blocks // copy.lanes) * copy.blocks
    launch = _kernel(copy, element, count, tile_size)[1, copy.lanes]

    def move(numbered: Any) -> Any:
        result = np.zeros(size if copy.stores else copy.lanes * count, element)
        memory, held = (result, numbered) if copy.stores else (numbered, result)
        launch(
            memory.reshape(extents) if copy.is_block else memory[skipped:], held.reshape(-1, count), places - skipped
        )
        return result

    with device if isinstance(device, _core.Device) else _core.Device(*([device] if device else [])) as chosen:
        table = _follow(copy.lanes * count if copy.stores else size, element, move)
    if copy.stores:
        givers, table = table, np.full(copy.lanes * count, -1)
        table[givers[givers >= 0]] = np.flatnonzero(givers >= 0)
    emulated = copy.is_block or chosen.backend != "cuda"
    return Observation(name, table.reshape(-1, count), extents, start, element, chosen.filter, emulated)
