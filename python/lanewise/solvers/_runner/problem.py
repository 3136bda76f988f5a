"""The system that every solver gets."""

import argparse
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import lanewise as lw
from lanewise import _core, solvers
from lanewise.solvers._matrices import Rows
from lanewise.solvers._runner.files import read_system
from lanewise.solvers._runner.world import World

# Those that an iteration of conjugate gradients reads or writes at the least, besides the matrix.
_VECTORS_MOVED = 10


class Problem:
    """`matrix` and `b` are on the host, and `matrix` has only this rank's rows."""

    def __init__(self, options: argparse.Namespace, world: World, device: lw.Device) -> None:
        self.options, self.world = options, world
        self.queue = device.default_queue
        random = np.random.default_rng(options.seed)
        b = None
        self.entries: int | None = None
        rows_of: Callable[[slice], Any]
        if options.matrix is None:
            self.name = f"I + X'X, rank {options.rank}"
            self.size: int = options.n
            self.dtype = np.dtype(options.dtype or np.float64)
            rows_of = functools.partial(_low_rank_update, random.standard_normal((options.rank, self.size)))
        else:
            whole, b = read_system(options.matrix)
            self.name = str(options.matrix)
            self.size = whole.shape[0]
            self.dtype = np.dtype(options.dtype or (np.float32 if whole.dtype.name == "float32" else np.float64))
            self.entries = None if isinstance(whole, np.ndarray) else whole.nnz
            rows_of = whole.__getitem__
        self.edges = _core.split_rows(device, self.size, self.entries, world.ranks)
        rows = rows_of(slice(*self.edges[world.rank : world.rank + 2]))
        self.matrix: Any = np.asarray(rows, self.dtype) if self.entries is None else rows.astype(self.dtype, copy=False)
        self.b = (random.standard_normal(self.size) if b is None else b.ravel()).astype(self.dtype)
        self.rtol: float = {4: 1e-5, 8: 1e-10}[self.dtype.itemsize] if options.rtol is None else options.rtol
        self.preconditioner: Any = "jacobi" if options.jacobi else None
        self.wants_history = False

    @property
    def bytes_per_iteration(self) -> int:
        real = self.dtype.itemsize
        if self.entries is None:
            return (self.size + _VECTORS_MOVED) * self.size * real
        index: int = self.matrix.indices.itemsize
        return self.entries * (real + index) + self.size * (index + _VECTORS_MOVED * real)

    @functools.cached_property
    def on_device(self) -> tuple[Any, lw.Array]:
        """A and b, as lanewise's solvers take them."""
        matrix, world = solvers.to_device(self.matrix, self.queue), self.world
        rows = Rows(matrix, world.rank, world.ranks, self.entries, world.gather)
        return matrix if world.ranks == 1 else rows, self.queue.to_device(self.b)

    @functools.cached_property
    def on_cupy(self) -> tuple[Any, Any]:
        import cupy
        from cupyx.scipy import sparse

        cupy.cuda.Device(self.queue.device.index).use()
        return (cupy.asarray if self.entries is None else sparse.csr_matrix)(self.matrix), cupy.asarray(self.b)

    @functools.cached_property
    def bounds(self) -> tuple[float, float]:
        given = self.options.bounds
        if given:
            return given[0], given[1]
        return solvers.estimate_bounds(self.on_device[0], self.queue, preconditioner=self.preconditioner)

    def residual(self, x: Any) -> float:
        """The true one, in float64, of an array of NumPy or CuPy."""
        x = x if isinstance(x, np.ndarray) else x.get()
        return float(np.linalg.norm(self.b - self.matrix @ x.astype(np.float64)))


def _low_rank_update(factor: Any, rows: slice) -> Any:
    # With few digits in X every sum is exact, so A is the same however its rows are split.
    factor = np.round(factor * 2**16) / 2**16
    part = factor[:, rows].T @ factor
    own = np.arange(len(part))
    part[own, own + rows.start] += 1
    return part
