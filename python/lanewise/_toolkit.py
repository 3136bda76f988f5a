"""Finds the CUDA C++ compiler, which is a wheel of its own."""

from types import ModuleType

from lanewise import _core


def toolkit(wanted_by: str) -> ModuleType:
    """The package `lanewise_cpp`."""
    try:
        import lanewise_cpp
    except ModuleNotFoundError:
        raise _core.Error(f"{wanted_by} needs the CUDA C++ compiler: pip install 'lanewise[cpp]'") from None
    return lanewise_cpp
