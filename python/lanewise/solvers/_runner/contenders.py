"""The solvers that `lanewise solve` times. To add one, write a function like these and put it in `SOLVERS`.

It solves the problem once. Its name, with hyphens, is what `--only` takes.
"""

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

from lanewise import solvers
from lanewise.solvers._runner.problem import Problem


class Unavailable(Exception):
    """The solver cannot run here. Its message says why."""


class Answer(NamedTuple):
    x: Any
    iterations: int
    reason: str = ""  # why it did not converge
    residual: float | None = None  # the true one, which the runner computes if the solver does not
    history: Any = None  # the residual at the start and after each iteration, if `problem.wants_history`
    uses_device: bool = True
    is_peer: bool = False  # whose failure is not the command's


def cg_python(problem: Problem) -> Answer:
    """Conjugate gradients, driven from Python."""
    return _ours(problem, solvers.cg, driver="python")


def cg_cpp(problem: Problem) -> Answer:
    """Conjugate gradients, driven from C++."""
    return _ours(problem, solvers.cg, driver="cpp")


def chebyshev_python(problem: Problem) -> Answer:
    """Chebyshev's iteration, driven from Python."""
    return _ours(problem, solvers.chebyshev, driver="python", bounds=problem.bounds)


def chebyshev_cpp(problem: Problem) -> Answer:
    """Chebyshev's iteration, driven from C++."""
    return _ours(problem, solvers.chebyshev, driver="cpp", bounds=problem.bounds)


def scipy(problem: Problem) -> Answer:
    """SciPy's conjugate gradients, on the host."""
    return _peer(problem, _library(problem, "SciPy", "scipy"), problem.matrix, problem.b)._replace(uses_device=False)


def cupy(problem: Problem) -> Answer:
    """CuPy's conjugate gradients, on the same CUDA device."""
    if problem.queue.device.backend != "cuda":
        raise Unavailable("it needs a CUDA device")
    return _peer(problem, _library(problem, "CuPy", "cupyx.scipy"), *problem.on_cupy)


SOLVERS: list[Callable[[Problem], Answer]] = [
    cg_python,
    cg_cpp,
    chebyshev_python,
    chebyshev_cpp,
    scipy,
    cupy,
]


def name_of(solver: Callable[[Problem], Answer]) -> str:
    return solver.__name__.replace("_", "-")


def _ours(problem: Problem, method: Callable[..., solvers.Result], **options: Any) -> Answer:
    result = method(
        *problem.on_device,
        rtol=problem.rtol,
        maxiter=problem.options.maxiter,
        queue=problem.queue,
        preconditioner=problem.preconditioner,
        history=problem.wants_history,
        **options,
    )
    return Answer(result.x, result.iterations, result.reason, result.residual, result.history)


def _library(problem: Problem, name: str, package: str) -> Any:
    """Its `sparse` module, with `linalg`."""
    if problem.world.ranks > 1:
        raise Unavailable("it does not split its rows over ranks")
    try:
        importlib.import_module(f"{package}.sparse.linalg")
    except ImportError:
        raise Unavailable(f"{name} is not installed") from None
    return importlib.import_module(f"{package}.sparse")


def _peer(problem: Problem, sparse: Any, matrix: Any, b: Any) -> Answer:
    history = [problem.residual(0 * b) if problem.wants_history else None]
    x, status = sparse.linalg.cg(
        matrix,
        b,
        rtol=problem.rtol,
        atol=0.0,
        maxiter=problem.options.maxiter,
        M=sparse.diags(1 / matrix.diagonal(), format="csr") if problem.preconditioner else None,
        callback=lambda x: history.append(problem.residual(x) if problem.wants_history else None),
    )
    return Answer(x, len(history) - 1, "too few iterations" if status else "", history=history, is_peer=True)
