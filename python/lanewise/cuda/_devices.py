"""numba's view of devices and contexts. Its "GPUs" are the devices of the default device's back end."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, Self

from lanewise import _core


class MemoryInfo(NamedTuple):
    free: int
    total: int


class _Name(str):
    """Older versions of numba gave a device's name as bytes, and programs still decode it."""

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        return str(self)


class Device:
    """A device, with the CUDA driver's attributes (`MAX_THREADS_PER_BLOCK`). In a `with` block it is the default."""

    def __init__(self, device: _core.Device) -> None:
        self._device = device
        self.id = device.index
        self.name = _Name(device.name)
        self.uuid = device.uuid
        self.compute_capability = device.compute_capability
        self.supports_float16 = self.supports_bfloat16 = self.supports_fp8 = True

    def __getattr__(self, name: str) -> int:
        if name.isupper() and name in (attributes := self._device.attributes):
            return attributes[name]
        raise AttributeError(f"the device has no attribute {name!r}")

    def __enter__(self) -> Self:
        self._device.__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._device.__exit__(*exception)

    def __repr__(self) -> str:
        return f"<CUDA device {self.id} '{self.name}'>"

    def reset(self) -> None:
        """Wait for the device and release its pooled memory. Arrays that are in use stay valid."""
        self._device.synchronize()
        self._device.trim()


class _Deallocations:
    """What numba's programs call to release memory at once."""

    def __init__(self, device: Device) -> None:
        self.clear = device.reset


class Context:
    """A device has one context, which it shares with other libraries."""

    def __init__(self, device: _core.Device) -> None:
        self._device = device
        self.device = Device(device)
        self.deallocations = _Deallocations(self.device)

    def get_memory_info(self) -> MemoryInfo:
        return MemoryInfo(*self._device.memory_info())

    def get_ipc_handle(self, memory: Any) -> Any:
        """For an array's `gpu_data`."""
        from lanewise.cuda._ipc import handle_for

        return handle_for(memory)

    def synchronize(self) -> None:
        self._device.synchronize()

    def reset(self) -> None:
        self.device.reset()

    def defer_cleanup(self) -> AbstractContextManager[None]:
        return defer_cleanup()


@functools.cache
def _context(filter: str) -> Context:
    return Context(_core.Device(filter))


class _DeviceList(Sequence[Device]):
    """The devices. `with cuda.gpus[1]:` makes one the default inside the block."""

    @property
    def lst(self) -> list[Device]:
        return [_context(device.filter).device for device in _core.devices_beside(_core.Device())]

    @property
    def current(self) -> Device:
        return get_current_device()

    def __getitem__(self, index: Any) -> Any:
        return self.lst[index]

    def __iter__(self) -> Iterator[Device]:
        return iter(self.lst)

    def __len__(self) -> int:
        return len(self.lst)

    def __repr__(self) -> str:
        return ", ".join(map(repr, self))


gpus = _DeviceList()


def list_devices() -> Sequence[Device]:
    """The devices that `select_device` chooses among."""
    return gpus


def select_device(device_id: int) -> Device:
    """Make a device the calling thread's default."""
    devices = gpus.lst
    if not 0 <= device_id < len(devices):
        raise _core.DeviceError(f"there is no device {device_id}: the devices are {gpus}")
    devices[device_id]._device.select()
    return devices[device_id]


def current_context(devnum: int | None = None) -> Context:
    """The context of the default device, or of the one that `devnum` selects."""
    if devnum is not None:
        select_device(devnum)
    return _context(_core.Device().filter)


def get_current_device() -> Device:
    """The calling thread's default device."""
    return current_context().device


def close() -> None:
    """Wait for the default device and release its pooled memory. It can be used again."""
    current_context().reset()


def cuda_error() -> _core.DeviceError | None:
    """Why the device that LANEWISE_DEVICE names cannot be used, or None."""
    try:
        _core.Device()
    except _core.DeviceError as error:
        return error
    return None


def is_available() -> bool:
    """Whether kernels can run. On the CPU they always can."""
    return cuda_error() is None


def is_supported_version() -> bool:
    """Always true: a driver that is too old shows in `cuda_error`."""
    return True


def is_float16_supported() -> bool:
    """True on every device."""
    return True


def is_bfloat16_supported() -> bool:
    """True on every device."""
    return True


def is_fp8_supported() -> bool:
    """True on every device."""
    return True


def detect() -> bool:
    """Print the devices, and say whether there are any."""
    devices = gpus.lst if is_available() else []
    print(f"Found {len(devices)} CUDA devices")
    for device in devices:
        major, minor = device.compute_capability
        print(f"id {device.id}    {device.name}    [SUPPORTED]\n    Compute Capability: {major}.{minor}")
    return bool(devices)


def defer_cleanup() -> AbstractContextManager[None]:
    """Has no effect: freed memory goes to a pool, which never stalls a stream."""
    return nullcontext()


def require_context(function: Callable[..., Any]) -> Callable[..., Any]:
    """Has no effect: a device is ready as soon as it is used."""
    return function
