"""The arrays of the real dpctl and dpnp, whose memory belongs to a SYCL runtime that no back end shares."""

from typing import Any

import numpy as np


class HostViews:
    """NumPy views for one launch. Device memory is copied, once for each allocation, so views of it still overlap."""

    def __init__(self) -> None:
        self._bytes: dict[int, Any] = {}
        self._copied: list[tuple[Any, Any]] = []

    def view(self, array: Any) -> Any:
        array = array.get_array() if hasattr(array, "get_array") else array
        array.sycl_queue.wait()
        interface, memory = array.__sycl_usm_array_interface__, array.usm_data
        start = memory.__sycl_usm_array_interface__["data"][0]
        if start not in self._bytes:
            is_on_device = array.usm_type == "device"
            self._bytes[start] = memory.copy_to_host() if is_on_device else np.frombuffer(memory, np.uint8)
            self._copied += [(memory, self._bytes[start])] * is_on_device
        offset = interface["data"][0] - start + interface.get("offset", 0) * array.itemsize
        strides = [stride * array.itemsize for stride in array.strides]
        view = np.ndarray(array.shape, array.dtype, self._bytes[start], offset, strides)
        view.flags.writeable = array.flags.writable
        return view

    def write_back(self) -> None:
        for memory, copy in self._copied:
            memory.copy_from_host(copy)
