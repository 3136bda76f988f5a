"""The forms in which a matrix may come."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lanewise import _core
from lanewise._core import Array, LaunchError, Queue


class CsrMatrix(NamedTuple):
    """Compressed rows, with the fields of SciPy's `csr_array`, in NumPy or device arrays."""

    data: Any
    indices: Any
    indptr: Any
    shape: tuple[int, int]


class Rows(NamedTuple):
    """One process's rows of a matrix. `Share` in src/solvers/workspace.h says what the other fields mean."""

    matrix: Any
    rank: int
    ranks: int
    entries: int | None
    gather: Callable[[Queue, Array, list[int]], None]


def as_csr(matrix: Any) -> CsrMatrix | None:
    """None unless it is sparse: ours, or in any format of SciPy or CuPy."""
    if isinstance(matrix, CsrMatrix):
        return matrix
    if not hasattr(matrix, "tocsr"):
        return None
    if len(matrix.shape) != 2:
        raise LaunchError(f"A must be a matrix, but has the shape {matrix.shape}")
    matrix = matrix.tocsr()
    return CsrMatrix(matrix.data, matrix.indices, matrix.indptr, matrix.shape)


def is_on_host(array: Any) -> bool:
    return isinstance(array, np.ndarray) or not (
        hasattr(array, "__dlpack__") or hasattr(array, "__cuda_array_interface__")
    )


def described(array: Any) -> Any:
    """Something with NumPy's `shape` and `dtype` for an array of any library."""
    return np.asarray(array) if is_on_host(array) else _core.as_array(array, sync=False)


def to_device(A: Any, queue: Queue | None = None) -> Array | CsrMatrix:
    """A copy of a dense or sparse matrix on the queue's device, in the layout that the solvers use without copying."""
    sparse = as_csr(A)
    queue = _core.queue_for(queue)
    if sparse is not None:
        _core.check_sparse(queue, sparse[:3], *sparse.shape)
        data, indices, indptr = map(queue.to_device, sparse[:3])
        return CsrMatrix(data, indices, indptr, sparse.shape)
    facts = described(A)
    copy = queue.empty(facts.shape, facts.dtype)
    queue.copy(copy, A)
    return copy
