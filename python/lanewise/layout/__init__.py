"""CuTe's algebra of layouts, pictures of them, and the layouts that hardware copies are seen to have."""

import numpy as np

from lanewise import _core
from lanewise._core import (
    ComposedLayout,
    Layout,
    LayoutError,
    Swizzle,
    blocked_product,
    coalesce,
    complement,
    composition,
    flatten,
    left_inverse,
    logical_divide,
    logical_product,
    make_layout,
    raked_product,
    recover,
    right_inverse,
    tiled_divide,
    tiled_product,
    zipped_divide,
    zipped_product,
)
from lanewise._pictures import MOST_SHOWN, Indices, Picture, Pictured, number_table, owner_table
from lanewise.layout._observe import Observation, copies, observe

__all__ = [
    "ComposedLayout",
    "Layout",
    "LayoutError",
    "Observation",
    "Picture",
    "Swizzle",
    "TiledCopy",
    "blocked_product",
    "coalesce",
    "complement",
    "composition",
    "copies",
    "draw",
    "flatten",
    "left_inverse",
    "logical_divide",
    "logical_product",
    "make_layout",
    "observe",
    "raked_product",
    "recover",
    "right_inverse",
    "tabulate",
    "tiled_divide",
    "tiled_product",
    "zipped_divide",
    "zipped_product",
]


def _extents(layout: Layout | ComposedLayout) -> list[int]:
    plain = layout if isinstance(layout, Layout) else layout.layout
    return [plain[mode].size for mode in range(plain.rank)]


def tabulate(layout: Layout | ComposedLayout) -> Indices:
    """The offsets, in an array with an axis for each mode."""
    return np.fromiter(map(layout, range(layout.size)), np.int64).reshape(_extents(layout), order="F")


def draw(layout: Layout | ComposedLayout) -> Picture:
    """The offsets, with the first mode down the side. Those that share one of 32 banks share a colour."""
    rows = _extents(layout)[0] if layout.rank > 1 else 1
    shown = min(rows, MOST_SHOWN + 1), min(layout.size // rows, MOST_SHOWN + 1)
    offsets = np.array([layout(row + rows * column) for row, column in np.ndindex(shown)]).reshape(shown)
    lowest = min(int(offsets.min()), 0)
    title = f"{layout}, plus {-lowest}" if lowest else str(layout)
    return Picture([number_table(title, offsets - lowest, offsets % 32)])


class TiledCopy(_core.TiledCopy, Pictured):
    """Shares a tile among threads. Each holds a patch of the shape of `values`, and `threads` numbers the patches."""

    def picture(self) -> Picture:
        rows, columns = self.tile[0], self.layout.size // self.tile[0]
        held = tabulate(composition(Layout((rows, columns), (columns, 1)), self.layout))
        return Picture([owner_table(f"(thread, value) -> column-major index: {self.layout}", held, columns)])
