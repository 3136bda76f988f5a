"""Where a kernel's copies take the elements of one array."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from lanewise import _core
from lanewise._pictures import Indices, Picture, Pictured, number_table, owner_table, thread_table

_MOST_LISTED = 12


def _listed(indices: Indices) -> str:
    rest = f" and {len(indices) - _MOST_LISTED:,} more" if len(indices) > _MOST_LISTED else ""
    return ", ".join(map(str, indices[:_MOST_LISTED])) + rest or "none"


def _element(index: int) -> str:
    return f"element {index}" if index >= 0 else "no element"


class CopyMap(Pictured, Mapping[str, Indices]):
    """For each array and variable, the flat index in the source that each of its elements came from, or -1.

    The stages are in the order in which elements reached them. Local arrays and variables have the thread first.
    """

    def __init__(self, source: str, block: int, stages: list[tuple[str, str, list[int], bytes]]) -> None:
        self.source = source
        self.block = block
        self._kinds = {name: kind for name, kind, _, _ in reversed(stages)}
        self._stages: dict[str, Indices] = {}
        for name, _, shape, origins in stages:
            self._stages.setdefault(name, np.frombuffer(origins, np.int64).reshape(shape))

    def __getitem__(self, name: str) -> Indices:
        if name not in self._stages:
            raise KeyError(f"no element of {self.source} reached anything named {name!r}; there are {', '.join(self)}")
        return self._stages[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._stages)

    def __len__(self) -> int:
        return len(self._stages)

    def __repr__(self) -> str:
        return f"<copy map: {' -> '.join(self)}>"

    def _is_private(self, name: str) -> bool:
        return self._kinds[name] in ("local", "variable")

    def _table(self, name: str) -> Indices:
        stage = self[name]
        return stage.reshape(len(stage), -1) if self._is_private(name) else stage

    def _counts(self, name: str) -> Indices:
        stage = self[name]
        return np.bincount(stage[stage >= 0], minlength=self[self.source].size)

    def dropped(self, name: str) -> list[int]:
        """The elements of the source that are not in `name`."""
        return np.flatnonzero(self._counts(name) == 0).tolist()

    def duplicated(self, name: str) -> list[int]:
        """The elements of the source that are in `name` more than once."""
        return np.flatnonzero(self._counts(name) > 1).tolist()

    def layout(self, name: str) -> _core.Layout | None:
        """The layout from (thread, value), or from a shared or global array's indices, to the source's flat index.

        None if there is none. `lanewise.layout.recover` also finds one with an offset or a swizzle.
        """
        found = _core.recover(self._table(name))
        return found if isinstance(found, _core.Layout) else None

    def compare(self, name: str, expected: Callable[..., int]) -> str | None:
        """The first difference from a layout, or any function of the same coordinates. None if there is none."""
        table = self._table(name)
        if getattr(expected, "size", table.size) != table.size:
            return f"{name} has the shape {table.shape}, but {expected} has {getattr(expected, 'size', 0)} elements"
        is_flat = getattr(expected, "rank", table.ndim) != table.ndim
        for place, found in np.ndenumerate(table):
            wanted = expected(np.ravel_multi_index(place, table.shape, order="F")) if is_flat else expected(*place)
            if found != wanted:
                where = "{}, T{} V{},".format(name, *place) if self._is_private(name) else f"{name}{list(place)}"
                return f"{where} holds {_element(int(found))} of {self.source}, but {_element(wanted)} was expected"
        return None

    def picture(self, *names: str) -> Picture:
        """Of the named stages, or of all that elements reached."""
        source = self[self.source]
        columns = max(source.shape[-1], 1) if source.ndim > 1 else 32
        picture = Picture([f"Flat indices of {self.source}{list(source.shape)}; block {self.block}"])
        for name in names or [name for name in self if name != self.source and (self[name] >= 0).any()]:
            table, title = self._table(name), f"{name} ({self._kinds[name]})"
            if self._is_private(name):
                picture.parts.append(thread_table(title, table))
                picture.parts.append(
                    owner_table(f"The owner in {name} of each element of {self.source}", table, columns)
                )
            else:
                flat = table.ravel()
                width = table.shape[-1] if table.ndim > 1 else min(flat.size, 32)
                rows = np.pad(flat, (0, -flat.size % width), constant_values=-1).reshape(-1, width)
                picture.parts.append(number_table(title, rows, rows // columns))
            counts = self._counts(name)
            picture.parts += [
                f"layout: {_core.recover(table) or 'none'}",
                f"dropped: {_listed(np.flatnonzero(counts == 0))}",
                f"duplicated: {_listed(np.flatnonzero(counts > 1))}",
            ]
        return picture


def copy_map(launcher: Callable[..., Any], *arguments: Any, source: str, block: int = 0) -> CopyMap:
    """Run `launcher(*arguments)` on the CPU, and follow the elements of the kernel's array `source`.

    Shared and local arrays and variables are those of one block, numbered with x varying fastest.
    """
    if block < 0:
        raise ValueError(f"there is no block {block}")
    return CopyMap(source, block, _core.map_copies(lambda: launcher(*arguments), source, block))
