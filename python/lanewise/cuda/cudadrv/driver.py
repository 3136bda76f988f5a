"""The driver's objects, under numba's names."""

from lanewise._core import Error as CudaAPIError
from lanewise.cuda._devices import Context, Device, MemoryInfo
from lanewise.cuda._streams import Event, Stream, event_elapsed_time

__all__ = ["Context", "CudaAPIError", "Device", "Event", "MemoryInfo", "Stream", "event_elapsed_time"]
