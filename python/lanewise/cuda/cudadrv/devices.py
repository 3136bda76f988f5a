"""The list of devices, under numba's names."""

from lanewise.cuda._devices import close as reset
from lanewise.cuda._devices import current_context as get_context
from lanewise.cuda._devices import gpus

__all__ = ["get_context", "gpus", "reset"]
