"""A SYCL kernel that was loaded from a file."""

from lanewise import _saved
from lanewise.sycl._kernel import Kernel


class SavedKernel(_saved.SavedKernel):
    """It is launched over a range, as its original was."""

    _launch = Kernel._launch
    __getitem__ = Kernel.__getitem__
    configure = Kernel.configure  # type: ignore[assignment]
    forall = Kernel.forall  # type: ignore[assignment]
