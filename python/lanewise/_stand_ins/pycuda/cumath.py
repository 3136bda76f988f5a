"""pycuda.cumath."""

from typing import Any

import numpy as np

from lanewise._stand_ins.pycuda.gpuarray import forwarded
from lanewise._unsupported import unsupported

_SAME = "ceil cos cosh exp fabs floor fmod log log10 sin sinh sqrt tan tanh".split()
_NUMPYS = {name: name for name in _SAME} | {f"a{name}": f"arc{name}" for name in ("cos", "sin", "tan")}


def __getattr__(name: str) -> Any:
    if name not in _NUMPYS:
        raise unsupported("pycuda.cumath", name)
    return forwarded(name, getattr(np, _NUMPYS[name]))
