"""`numba.extending` for the stand-in. Unlike numba.cuda's, its overloads serve the host too."""

import functools
from typing import Any

from lanewise.cuda import extending

__all__ = extending.__all__

overload = functools.partial(extending.overload, target="generic")


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(extending, name)
