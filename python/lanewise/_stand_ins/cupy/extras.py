"""What `cupyx` has beside SciPy's modules, and NVTX."""

from __future__ import annotations

import importlib
import time
from contextlib import ContextDecorator
from typing import Any, Self

import numpy as np

from lanewise import _core
from lanewise._stand_ins import twin
from lanewise._stand_ins.cupy.forwarding import Function, Host, forward, forwarded
from lanewise._stand_ins.cupy.residents import Resident
from lanewise._stand_ins.cupy.streams import Event, get_elapsed_time

__version__ = "14.0.0"  # of CuPy, for programs that ask for a recent one

RangePush = RangePushC = twin.push_range
RangePop = twin.pop_range
Mark = MarkC = twin.mark
errstate = profile = twin.no_effect

rsqrt = forwarded("cupyx.rsqrt", lambda x, out=None: np.divide(1, np.sqrt(x), out), Host.NOT_EVEN_LISTS)


def _scatter(name: str, function: np.ufunc) -> Function:
    return lambda a, slices, value: forward(f"cupyx.{name}", function.at, Host.ALL_BUT_FIRST, (a, slices, value))


scatter_add, scatter_max, scatter_min = map(
    _scatter, ("scatter_add", "scatter_max", "scatter_min"), (np.add, np.maximum, np.minimum)
)


def empty_pinned(shape: Any, dtype: Any = float, order: Any = "C") -> twin.HostArray:
    with twin.DEVICE:
        return _core.host_array("pinned", shape, dtype, None, order)


def zeros_pinned(shape: Any, dtype: Any = float, order: Any = "C") -> twin.HostArray:
    array = empty_pinned(shape, dtype, order)
    array[...] = 0
    return array


def _like(make: Function) -> Function:
    def like(a: Any, dtype: Any = None, order: str = "K", subok: None = None, shape: Any = None) -> Any:
        order = order if order in "CF" else "F" if a.flags.f_contiguous and not a.flags.c_contiguous else "C"
        return make(a.shape if shape is None else shape, a.dtype if dtype is None else dtype, order)

    return like


empty_like_pinned, zeros_like_pinned = _like(empty_pinned), _like(zeros_pinned)


def get_array_module(*args: object) -> Any:
    return importlib.import_module("cupyx.scipy" if any(isinstance(each, Resident) for each in args) else "scipy")


class time_range(ContextDecorator):
    def __init__(self, message: str | None = None, color_id: Any = None, argb_color: Any = None, sync: bool = False):
        self.message, self.sync = message, sync

    def __call__(self, func: Any) -> Any:
        self.message = self.message or func.__name__
        return super().__call__(func)

    def __enter__(self) -> Self:
        if self.message is None:
            raise ValueError("when used as a context manager, the message argument cannot be None")
        if self.sync:
            twin.DEVICE.synchronize()
        twin.push_range(self.message)
        return self

    def __exit__(self, *_: object) -> None:
        if self.sync:
            twin.DEVICE.synchronize()
        twin.pop_range()


class _Timings:
    def __init__(self, name: str, seconds: twin.HostArray) -> None:
        self.name, self.cpu_times, self.gpu_times = name, seconds[0], seconds[1:]

    def to_str(self, show_gpu: bool = True) -> str:
        sides = [("CPU", self.cpu_times), ("GPU-0", self.gpu_times[0])][: 1 + show_gpu]
        parts = [f"{side}: {times.mean() * 1e6:9.03f} us +/- {times.std() * 1e6:6.03f}" for side, times in sides]
        return f"{self.name:<20s}:    {'    '.join(parts)}"

    __repr__ = to_str


def benchmark(
    func: Function,
    args: tuple[Any, ...] = (),
    kwargs: dict[str, Any] | None = None,
    n_repeat: int = 10000,
    *,
    name: str | None = None,
    n_warmup: int = 10,
    max_duration: float = np.inf,
    devices: object = None,
) -> _Timings:
    laps, (start, end), total = [], (Event(), Event()), 0.0
    for lap in range(-n_warmup, n_repeat):
        start.record()
        began = time.perf_counter()
        func(*args, **kwargs or {})
        seconds = time.perf_counter() - began
        end.record()
        laps.append((seconds, get_elapsed_time(start, end) / 1000))
        total += max(laps[-1]) if lap >= 0 else 0
        if total > max_duration:
            break
    return _Timings(name or func.__name__, np.array(laps[n_warmup:]).T)
