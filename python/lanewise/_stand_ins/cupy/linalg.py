"""The functions of cupy.linalg whose results have another form than NumPy's."""

from typing import Any

import numpy as np
from numpy.linalg import _umath_linalg as unchecked

from lanewise._stand_ins.cupy.forwarding import Function, Host, forwarded

__all__ = ["cholesky", "eig", "eigvals", "inv", "matrix_rank", "solve"]


def _never_failing(name: str, fallback: Function) -> Function:
    """CuPy does not wait to learn that a matrix is singular. Its result is then not a number."""

    def call(a: Any, *rest: Any, **options: Any) -> Any:
        try:
            return getattr(np.linalg, name)(a, *rest, **options)
        except np.linalg.LinAlgError:
            if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
                raise
            return fallback(a, *rest)

    return forwarded(f"cupy.linalg.{name}", call, Host.NOT_EVEN_LISTS)


def _complex(values: Any) -> Any:
    return values.astype(np.result_type(values, np.complex64), copy=False)


cholesky = _never_failing("cholesky", unchecked.cholesky_lo)
inv = _never_failing("inv", unchecked.inv)
solve = _never_failing("solve", lambda a, b: (unchecked.solve1 if b.ndim == 1 else unchecked.solve)(a, b))
eig = forwarded("cupy.linalg.eig", lambda a: tuple(map(_complex, np.linalg.eig(a))), Host.NONE)
eigvals = forwarded("cupy.linalg.eigvals", lambda a: _complex(np.linalg.eigvals(a)), Host.NONE)
matrix_rank = forwarded(
    "cupy.linalg.matrix_rank", lambda M, tol=None: np.int64(np.linalg.matrix_rank(M, tol)), Host.ALL
)
