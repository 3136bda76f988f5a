"""Hints about a kernel's arguments, and the extensions that may replace arguments before a launch."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lanewise import _core, types
from lanewise.cuda._memory import is_cuda_array
from lanewise.cuda._streams import queue_of


def In(value: Any) -> Any:
    """A kernel's argument that is copied at each launch, and whose changes are not copied back to the host."""
    on_host = isinstance(value, np.ndarray | np.void) and not is_cuda_array(value)
    return _core.InputOnly(value) if on_host else value


class InOut:
    """A kernel's argument whose changes reach the host, as those of one without a hint do."""

    def __init__(self, value: Any) -> None:
        self.value = value


Out = InOut


def wrap_arg(value: Any, default: Callable[[Any], Any] = InOut) -> Any:
    """`value` with the `default` hint, unless it has one."""
    return value if isinstance(value, InOut | _core.InputOnly) else default(value)


def _type_of(value: Any) -> Any:
    from lanewise import _outlines

    if isinstance(value, InOut | _core.InputOnly):
        value = value.value
    if hasattr(value, "_numba_type_"):
        return value._numba_type_
    try:
        return _outlines.type_of(_outlines.outline_of(value), _outlines.loaded_family())
    except _core.Error:
        return types.Opaque(type(value).__name__)


def launch_with_extensions(
    launch: Callable[..., None], stream: Any, extensions: Sequence[Any], *arguments: Any
) -> None:
    """The functions that extensions append to `retr` run once the kernel has ended."""
    afterwards: list[Callable[[], object]] = []

    def prepared(value: Any) -> Any:
        kind = _type_of(value)
        for extension in reversed(extensions):
            kind, value = extension.prepare_args(kind, value, stream=stream, retr=afterwards)
        return value

    launch(*map(prepared, arguments))
    if afterwards:
        queue_of(stream).wait()
    for action in afterwards:
        action()
