"""What `import dpctl` gives after `lanewise.install()` where dpctl is not installed: devices, queues and a timer."""

from typing import Any, NamedTuple, Self

from lanewise import _core
from lanewise._core import DeviceError as SyclDeviceCreationError
from lanewise._dpctl import memory, tensor
from lanewise._unsupported import unsupported
from lanewise.sycl._devices import SyclDevice, SyclQueue, device_context, device_type
from lanewise.sycl._launch import SyclEvent

__version__ = "0.17.0"  # of dpctl, for programs that ask for a recent one

SyclQueueCreationError = SyclDeviceCreationError


def select_default_device() -> SyclDevice:
    return SyclDevice()


def select_cpu_device() -> SyclDevice:
    return SyclDevice("cpu")


def select_gpu_device() -> SyclDevice:
    """A GPU, or the device that the user has chosen in its place."""
    return SyclDevice("gpu")


def get_current_queue() -> SyclQueue:
    return SyclQueue()


def get_devices(backend: str = "all", device_type: str = "all") -> list[SyclDevice]:
    """The devices that the machine really has."""
    found = (each for each in _core.devices() if backend in ("all", each.backend) and device_type in ("all", each.type))
    return [SyclDevice(each) for each in found]


def get_num_devices(backend: str = "all", device_type: str = "all") -> int:
    return len(get_devices(backend, device_type))


def has_gpu_devices(backend: str = "all") -> bool:
    """Whether selecting one succeeds."""
    return _core.stand_in_device() is not None or any(each.type == "gpu" for each in _core.devices())


def has_cpu_devices(backend: str = "all") -> bool:
    return True


has_gpu_queues, has_cpu_queues = has_gpu_devices, has_cpu_devices


def lsplatform(verbosity: int = 0) -> None:
    for device in _core.devices():
        print(f"{device.filter}: {device.name}")


class _Times(NamedTuple):
    host_dt: float
    device_dt: float


class SyclTimer:
    """`with timer(queue):` adds the block's seconds, times `time_scale`, to `timer.dt`."""

    def __init__(self, host_timer: Any = None, device_timer: Any = None, time_scale: float = 1) -> None:
        self._timer = _core.Timer()
        self.time_scale = time_scale

    def __call__(self, queue: _core.Queue | None = None) -> Self:
        self._timer(queue)
        return self

    def __enter__(self) -> Self:
        self._timer.__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._timer.__exit__(*exception)

    @property
    def dt(self) -> _Times:
        laps = self._timer.laps
        return _Times(
            self.time_scale * sum(lap.host for lap in laps), self.time_scale * sum(lap.device for lap in laps)
        )


def __getattr__(name: str) -> Any:
    raise unsupported("dpctl", name)
