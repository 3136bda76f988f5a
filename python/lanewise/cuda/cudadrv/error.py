"""The driver's errors, under numba's names."""

from lanewise._core import DriverError as CudaDriverError, Error, MissingDeviceError as CudaSupportError

__all__ = ["CudaDriverError", "CudaRuntimeError", "CudaSupportError", "NvrtcError", "NvvmError", "NvvmSupportError"]


# These are of libraries that lanewise does not use. Programs name them, and nothing raises them.
class CudaRuntimeError(Error): ...


class NvrtcError(Error): ...


class NvvmError(Error): ...


class NvvmSupportError(Error, ImportError): ...
