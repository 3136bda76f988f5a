"""Cooperative groups."""
# mypy: disable-error-code="empty-body"

from typing import Protocol

from lanewise._intrinsic import in_kernels


class _Grid(Protocol):
    def sync(self) -> None:
        """Wait for all threads of the launch."""


@in_kernels
def this_grid() -> _Grid:
    """The group of all threads of the launch. Its sync() waits for them all."""
