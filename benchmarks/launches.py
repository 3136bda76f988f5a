"""What the larger suites make their workloads from."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

Shape = tuple[int, ...]
Launch = tuple[Any, Shape, Shape, list[np.ndarray], np.ndarray, int]


class Draws:
    """Random arrays, the same in every run."""

    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)

    def random(self, *shape: int) -> np.ndarray:
        return self.rng.random(shape, np.float32)

    def octets(self, *shape: int, below: int = 256) -> np.ndarray:
        return self.rng.integers(0, below, shape, np.uint8)


def cover(
    kernel: Any,
    n: int,
    extent: Shape,
    threads: Shape,
    inputs: list[np.ndarray],
    shape: Shape | int,
    dtype: DTypeLike = np.float32,
) -> Launch:
    """With enough blocks for `extent` threads, and an output of zeros."""
    return kernel, tuple(-(-e // t) for e, t in zip(extent, threads)), threads, inputs, np.zeros(shape, dtype), n


def line(
    kernel: Any,
    n: int,
    inputs: list[np.ndarray],
    shape: Shape | None = None,
    dtype: DTypeLike = np.float32,
    threads: int = 256,
) -> Launch:
    return cover(kernel, n, (n,), (threads,), inputs, shape or n, dtype)


def square(
    kernel: Any,
    n: int,
    inputs: list[np.ndarray],
    dtype: DTypeLike = np.float32,
    cell: Shape = (),
    threads: Shape = (16, 16),
) -> Launch:
    return cover(kernel, n, (n, n), threads, inputs, (n, n, *cell), dtype)
