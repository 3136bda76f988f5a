"""Pyccel's CUDA support, on any of lanewise's devices."""

from typing import Any

from lanewise.pyccel import cuda, decorators
from lanewise.pyccel.decorators import device, kernel

__all__ = ["cuda", "decorators", "device", "kernel"]


def epyccel(function_or_module: Any, **options: Any) -> Any:
    """Leave host code as it is: it runs as plain Python, and its kernels are compiled as always."""
    return function_or_module


def __getattr__(name: str) -> Any:
    raise AttributeError(f"pyccel.{name} does not exist, or lanewise does not support it", name=name)
