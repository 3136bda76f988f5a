"""pycuda.driver. There is one device, and all contexts are the same."""

from __future__ import annotations

import enum
from typing import Any, ClassVar, Self

from lanewise import _core
from lanewise._stand_ins import twin
from lanewise._stand_ins.pycuda import _functions, _memory
from lanewise._stand_ins.pycuda._memory import Error, LogicError, queue_of
from lanewise._unsupported import unsupported
from lanewise.cuda import _streams

LaunchError = MemoryError = RuntimeError = _core.DeviceError


class _Named(enum.IntEnum):
    def __str__(self) -> str:
        return self.name


device_attribute: Any = _Named("device_attribute", list(twin.DEVICE.attributes))  # type: ignore[arg-type, call-arg]
ctx_flags = enum.IntFlag("ctx_flags", {"SCHED_AUTO": 0, "SCHED_SPIN": 1, "SCHED_YIELD": 2, "MAP_HOST": 8})
event_flags = enum.IntFlag("event_flags", {"DEFAULT": 0, "BLOCKING_SYNC": 1, "DISABLE_TIMING": 2})
host_alloc_flags = enum.IntFlag("host_alloc_flags", {"PORTABLE": 1, "DEVICEMAP": 2, "WRITECOMBINED": 4})
mem_attach_flags = enum.IntFlag("mem_attach_flags", {"GLOBAL": 1, "HOST": 2, "SINGLE": 4})
func_cache = enum.IntEnum("func_cache", "PREFER_NONE PREFER_SHARED PREFER_L1 PREFER_EQUAL", start=0)


class CompileError(Error, _core.CompileError):
    @property
    def stderr(self) -> str:
        return str(self)

    msg = stderr


def init(flags: int = 0) -> None:
    """Nothing needs starting, and there is no profiler to start or stop."""


start_profiler = stop_profiler = init


def get_version() -> tuple[int, int, int]:
    return 12, 8, 0


def get_driver_version() -> int:
    return 12080


class Device:
    def __init__(self, number: int) -> None:
        if number != 0:
            raise LogicError(f"cuDeviceGet failed: invalid device ordinal {number}; there is one device")

    @staticmethod
    def count() -> int:
        return 1

    def name(self) -> str:
        return twin.DEVICE.name

    def compute_capability(self) -> tuple[int, int]:
        return twin.DEVICE.compute_capability

    def total_memory(self) -> int:
        return twin.DEVICE.memory_bytes

    def get_attribute(self, attr: Any) -> int:
        return twin.DEVICE.attributes[device_attribute(attr).name]

    def get_attributes(self) -> dict[Any, int]:
        return {each: self.get_attribute(each) for each in device_attribute}

    def retain_primary_context(self) -> Context:
        return Context()

    def make_context(self, flags: int = 0) -> Context:
        (context := Context()).push()
        return context

    def __getattr__(self, name: str) -> int:
        if name.upper() not in twin.DEVICE.attributes:
            raise unsupported("pycuda.driver.Device", name)
        return twin.DEVICE.attributes[name.upper()]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device)

    def __hash__(self) -> int:
        return 0


class Context:
    _stack: ClassVar[list[Context]] = []

    def push(self) -> None:
        self._stack.append(self)

    @classmethod
    def pop(cls) -> None:
        if not cls._stack:
            raise LogicError("context::pop failed: invalid device context - cannot pop non-current context")
        cls._stack.pop()

    def detach(self) -> None:
        if self in self._stack:
            self._stack.remove(self)

    @classmethod
    def get_current(cls) -> Context | None:
        return cls._stack[-1] if cls._stack else None

    @staticmethod
    def get_device() -> Device:
        return Device(0)

    @staticmethod
    def synchronize() -> None:
        twin.DEVICE.synchronize()


class Stream(twin.Stream):
    def __init__(self, flags: int = 0) -> None:
        super().__init__("independent" if flags & 1 else "linked")

    def is_done(self) -> bool:
        return self.done

    wait_for_event = twin.Stream.wait_event


class Event(_streams.Event):
    def __init__(self, flags: int = 0) -> None:
        super().__init__(timing=not flags & event_flags.DISABLE_TIMING)

    def record(self, stream: Any = None) -> Self:  # type: ignore[override]
        super().record(queue_of(stream))
        return self

    def synchronize(self) -> Self:  # type: ignore[override]
        super().synchronize()
        return self

    def time_till(self, event: Event) -> float:
        return self.elapsed_time(event)

    def time_since(self, event: Event) -> float:
        return event.elapsed_time(self)


def _own_names(module: Any) -> dict[str, Any]:
    members = vars(module).items()
    return {
        name: each for name, each in members if name[0] != "_" and getattr(each, "__module__", "") == module.__name__
    }


globals().update(_own_names(_memory) | _own_names(_functions))


def __getattr__(name: str) -> Any:
    raise unsupported("pycuda.driver", name)
