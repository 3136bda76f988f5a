"""The stand-in for `dpnp.random`. NumPy makes the numbers, so a seed gives other ones than in dpnp."""

from typing import Any

import numpy as np

from lanewise._dpctl.tensor import _uploading
from lanewise._unsupported import unsupported

_DRAWS = {"normal", "rand", "randint", "randn", "random", "random_sample", "ranf", "standard_normal", "uniform"}
_state = np.random.RandomState()


def seed(seed: Any = None, **placement: Any) -> None:
    _state.seed(seed)


def __getattr__(name: str) -> Any:
    if name in _DRAWS:
        return _uploading(getattr(_state, "random" if name == "ranf" else name))
    raise unsupported("dpnp.random", name)
