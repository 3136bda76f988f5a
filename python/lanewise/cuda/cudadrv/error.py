"""The driver's errors, under numba's names."""

from lanewise._core import DeviceError as CudaSupportError, Error as CudaDriverError

__all__ = ["CudaDriverError", "CudaSupportError"]
