"""There is one context, so this is `autoinit`."""

from lanewise._stand_ins.pycuda.autoinit import context, device

__all__ = ["context", "device"]
