"""The list of devices, under numba's names."""

from lanewise.cuda._devices import close as reset, current_context as get_context, gpus

__all__ = ["get_context", "gpus", "reset"]
