"""What the host makes for a launch, and gets back from it."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from lanewise import _core


class Range(_core.Range):
    """One to three numbers of work-items. The last dimension varies fastest."""

    __slots__ = ()

    def __getnewargs__(self) -> tuple[int, ...]:
        return tuple(self)

    def get(self, index: int) -> int:
        return self[index]

    def size(self) -> int:
        return math.prod(self)

    @property
    def ndim(self) -> int:
        return len(self)

    dim0 = property(lambda self: self[0])
    dim1 = property(lambda self: self[1] if len(self) > 1 else -1)
    dim2 = property(lambda self: self[2] if len(self) > 2 else -1)


class NdRange(_core.NdRange):
    """A range of work-items, and the size of the work-groups into which it divides."""

    __slots__ = ()

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def get_global_range(self) -> Range:
        return Range(*self[0])

    def get_local_range(self) -> Range:
        return Range(*self[1])

    global_range = property(get_global_range)
    local_range = property(get_local_range)


class LocalAccessor(_core.Accessor):
    """An argument that gives each work-group an uninitialised array, which its work-items share."""

    def __init__(self, shape: Any, dtype: Any) -> None:
        sizes = np.atleast_1d(shape)
        if sizes.ndim != 1 or sizes.dtype.kind not in "iu" or not 1 <= sizes.size <= 3 or sizes.min() < 1:
            raise TypeError(f"the shape of a LocalAccessor is one to three positive integers, not {shape!r}")
        self.shape: tuple[int, ...] = tuple(sizes.tolist())
        self.dtype = dtype
        super().__init__(self.shape, dtype)

    def __getitem__(self, *index_and_value: Any) -> Any:
        raise _core.Error("the elements of a LocalAccessor exist only inside a kernel")

    __setitem__ = __getitem__

    def __reduce__(self) -> tuple[Any, ...]:
        return LocalAccessor, (self.shape, self.dtype)

    def __repr__(self) -> str:
        return f"LocalAccessor({self.shape}, {self.dtype})"


class SyclEvent(_core.Event):
    """An event, with dpctl's names too. Made with no argument, it marks the end of the default queue."""

    def __init__(self, event: _core.Event | None = None) -> None:
        super().__init__(event or _core.Device().default_queue.barrier())

    @staticmethod
    def wait_for(events: _core.Event | Iterable[_core.Event]) -> None:
        for event in [events] if isinstance(events, _core.Event) else events:
            event.wait()

    profiling_info_submit = _core.Event.submit_ns
    profiling_info_start = _core.Event.start_ns
    profiling_info_end = _core.Event.end_ns
