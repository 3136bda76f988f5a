"""The names that programs import from numba.cuda.cudadrv."""

from lanewise.cuda.cudadrv import devicearray, devices, driver, error

__all__ = ["devicearray", "devices", "driver", "error"]
