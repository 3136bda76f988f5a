"""Conjugate gradients and Chebyshev's iteration."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lanewise import _core
from lanewise._core import LaunchError, Queue, Workspace
from lanewise.solvers._driver import drive
from lanewise.solvers._matrices import CsrMatrix, Rows, as_csr, described, is_on_host
from lanewise.solvers._saving import BY_NAME

Driver: TypeAlias = Literal["cpp", "python"]
Preconditioner: TypeAlias = Literal["jacobi"] | None

_LANCZOS_STEPS = 500
# Lanczos's estimates lie inside the spectrum. Too large a smallest only slows Chebyshev; too small a largest ruins it.
_LOWER_MARGIN, _UPPER_MARGIN = 0.9, 1.02


@dataclass(frozen=True, eq=False)
class Result:
    """The solution `x`, and how the solver came to it or why it did not."""

    x: Any  # a NumPy array if b is one, else a device array
    converged: bool  # whether the true residual meets the tolerance
    iterations: int
    residual: float  # the true |b - Ax|, computed in float64
    reason: str  # why it did not converge, else empty
    history: (
        NDArray[np.float64] | None
    )  # if asked for: the residual at the start, and its estimate after each iteration


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    rtol: float | None = None,
    atol: float = 0.0,
    maxiter: int | None = None,
    queue: Queue | None = None,
    driver: Driver = "cpp",
    *,
    preconditioner: Preconditioner = None,
    history: bool = False,
) -> Result:
    """Solve `A @ x = b` by conjugate gradients, until `|b - Ax| <= max(rtol * |b|, atol)`.

    `A` is symmetric and positive definite, and dense or sparse. `rtol` defaults to 1e-10 in float64 and 1e-5 in
    float32, and `maxiter` to ten for each unknown. A failure gives `converged=False` and a `reason`.
    """
    run = _driver(driver)
    work = _workspace(A, b, x0, rtol, atol, maxiter, queue, preconditioner, history, None)
    return _solve(run, work, is_on_host(b), history)


def chebyshev(
    A: Any,
    b: Any,
    bounds: Sequence[float] | None = None,
    x0: Any = None,
    rtol: float | None = None,
    atol: float = 0.0,
    maxiter: int | None = None,
    queue: Queue | None = None,
    driver: Driver = "cpp",
    *,
    preconditioner: Preconditioner = None,
    history: bool = False,
) -> Result:
    """Solve `A @ x = b` by Chebyshev's iteration, with the options of `cg`.

    `bounds` is `(smallest, largest)` around the eigenvalues of `A`, or with a preconditioner those of `A` over its
    diagonal. Without them, `estimate_bounds` finds some.
    """
    run = _driver(driver)
    if bounds is None:
        # A first workspace refuses wrong inputs before the estimate does any work, and brings A to the device.
        first = _workspace(A, b, x0, rtol, atol, maxiter, queue, preconditioner, False, None)
        parts, size, queue = first.matrix, first.b.size, first.queue
        A = parts[0] if len(parts) == 1 else CsrMatrix._make((*parts, (size, size)))
        del first
        bounds = estimate_bounds(A, queue, preconditioner=preconditioner)
    try:
        smallest, largest = map(float, bounds)
    except (TypeError, ValueError):
        raise LaunchError(f"bounds must be two numbers, (smallest, largest), but are {bounds!r}") from None
    work = _workspace(A, b, x0, rtol, atol, maxiter, queue, preconditioner, history, (smallest, largest))
    return _solve(run, work, is_on_host(b), history)


def estimate_bounds(
    A: Any, queue: Queue | None = None, *, preconditioner: Preconditioner = None
) -> tuple[float, float]:
    """Bounds for `chebyshev`, from up to 500 steps of Lanczos's method. NaNs if `A` is not positive definite."""
    matrix = A.matrix if isinstance(A, Rows) else A
    sparse = as_csr(matrix)
    facts = described(matrix if sparse is None else sparse.data)
    size = (facts if sparse is None else sparse).shape[-1:]
    start = np.random.default_rng(0).standard_normal(size).astype(facts.dtype if facts.dtype.kind == "f" else float)
    # The coefficients of conjugate gradients make up Lanczos's tridiagonal matrix.
    work = _workspace(A, start, None, None, 0.0, _LANCZOS_STEPS, queue, preconditioner, True, None)
    _cpp_driver()(work)
    if work.broke_down:
        return math.nan, math.nan
    if (steps := work.result(None)[2]) == 0:
        return 1.0, 1.0
    _, alpha, beta = work.operands[-1][:steps].copy_to_host().T
    diagonal = 1 / alpha + np.append(0, beta / alpha)[:-1]
    values = np.linalg.eigvalsh(np.diag(diagonal) + np.diag((np.sqrt(beta) / alpha)[:-1], -1))
    return float(values[0] * _LOWER_MARGIN), float(values[-1] * _UPPER_MARGIN)


@functools.cache
def _cpp_driver() -> Callable[[Workspace], None]:
    return _core.solver_driver(BY_NAME)


def _driver(name: Driver) -> Callable[[Workspace], None]:
    if name not in ("cpp", "python"):
        raise LaunchError(f"driver must be 'cpp' or 'python', but is {name!r}")
    return _cpp_driver() if name == "cpp" else drive


def _workspace(
    A: Any,
    b: Any,
    x0: Any,
    rtol: float | None,
    atol: float,
    maxiter: int | None,
    queue: Queue | None,
    preconditioner: Preconditioner,
    history: bool,
    bounds: tuple[float, float] | None,
) -> Workspace:
    if preconditioner is not None and not (isinstance(preconditioner, str) and preconditioner == "jacobi"):
        raise LaunchError(f"preconditioner must be None or 'jacobi', but is {preconditioner!r}")
    try:
        rtol, atol = None if rtol is None else float(rtol), float(atol)
        maxiter = None if maxiter is None else min(operator.index(maxiter), 2**62)
    except (TypeError, ValueError) as error:
        raise LaunchError(f"rtol and atol must be numbers, and maxiter an integer: {error}") from None
    rows, A = (A, A.matrix) if isinstance(A, Rows) else (None, A)
    sparse = as_csr(A)
    if sparse is not None and rows is None and sparse.shape[0] != sparse.shape[1]:
        raise LaunchError(f"A must be square, but has the shape {sparse.shape}")
    parts = (A,) if sparse is None else sparse[:3]
    queue = _core.queue_for(queue, b, *parts, x0)
    return Workspace(queue, parts, b, x0, rtol, atol, maxiter, preconditioner is not None, bool(history), bounds, rows)


def _solve(run: Callable[[Workspace], None], work: Workspace, to_host: bool, has_history: bool) -> Result:
    queue = work.queue
    run(work)
    x, converged, iterations, residual, reason, history = work.result(queue)
    solution = x.copy_to_host() if to_host else x
    return Result(solution, converged, iterations, residual, reason, np.array(history) if has_history else None)
