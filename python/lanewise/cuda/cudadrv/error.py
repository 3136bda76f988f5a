"""The driver's errors, under numba's names."""

from lanewise._core import DeviceError as CudaSupportError
from lanewise._core import Error as CudaDriverError

__all__ = ["CudaDriverError", "CudaSupportError"]
