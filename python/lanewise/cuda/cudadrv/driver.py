"""The driver's objects, under numba's names."""

from lanewise._core import DriverError as CudaAPIError, MissingDeviceError as CudaSupportError
from lanewise.cuda._devices import Context, Device, MemoryInfo
from lanewise.cuda._ipc import IpcHandle, MemoryPointer, device_to_device, device_to_host, host_to_device
from lanewise.cuda._streams import Event, Stream, event_elapsed_time

__all__ = [
    "Context",
    "CudaAPIError",
    "CudaSupportError",
    "Device",
    "Event",
    "IpcHandle",
    "MemoryInfo",
    "MemoryPointer",
    "Stream",
    "device_to_device",
    "device_to_host",
    "event_elapsed_time",
    "host_to_device",
]
