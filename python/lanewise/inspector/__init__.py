"""Say what to change in a kernel, what each access costs, and where copied data goes."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager

from lanewise import _core
from lanewise._progress import LaunchProgress
from lanewise.inspector.copies import CopyMap, copy_map
from lanewise.inspector.profile import Profile
from lanewise.inspector.records import Access, Advice, Branch, Edit, KernelRuns, Launch, Place, Remedy, Request

__all__ = [
    "Access",
    "Advice",
    "Branch",
    "CopyMap",
    "Edit",
    "KernelRuns",
    "Launch",
    "Place",
    "Profile",
    "Remedy",
    "Request",
    "copy_map",
    "inspect",
]


@contextmanager
def inspect(*, sample: int | None = None, gpu: str = "H100") -> Iterator[Profile]:
    """Run the kernels that are launched inside the block on the CPU, and count what they would cost on a GPU.

    With `sample`, at most that many blocks of each launch are counted. All of them still run. `gpu` names the one that
    occupancy and times are reckoned for.
    """
    if sample is not None and not 0 < operator.index(sample) < 2**63:
        raise ValueError(f"a sample is a positive number of blocks, not {sample}")
    gpu = _core.gpu_name(gpu)
    profile = Profile(_core.Inspector(sample, LaunchProgress("inspecting")), gpu)
    try:
        yield profile
    finally:
        profile.stop()
