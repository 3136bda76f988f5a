"""The parts of numba.core that programs import."""

from lanewise import types
from lanewise._numba.core import config, errors

__all__ = ["config", "errors", "types"]
