"""Timing one solver."""

from collections.abc import Callable
from typing import Any

import numpy as np

import lanewise as lw
from lanewise.solvers._runner.contenders import Answer, name_of
from lanewise.solvers._runner.problem import Problem

RUNS = 6


def time_solver(solver: Callable[[Problem], Answer], problem: Problem) -> tuple[dict[str, Any], Any]:
    """The solver's entry in the report, and its history. A first run, timed apart, compiles and fills the device."""
    timer, name = lw.Timer(), name_of(solver)
    problem.wants_history = problem.options.plot is not None
    stages: list[lw.trace.Record] = []
    with lw.trace.subscribe(stages.append, types=["stage_begin", "stage_end"]), timer(problem.queue):
        history = solver(problem).history
    problem.wants_history = False
    for _ in range(RUNS):
        problem.world.everyones(None)
        with lw.trace.region(name), timer(problem.queue):
            answer = solver(problem)

    # The slowest rank sets the time.
    laps = np.max(problem.world.everyones([tuple(lap) for lap in timer.laps]), axis=0)
    host, device = laps[1:].T.tolist()
    residual = problem.residual(answer.x) if answer.residual is None else answer.residual
    reason = answer.reason
    if answer.residual is None and not reason and not residual <= problem.rtol * problem.residual(0 * problem.b):
        reason = "it stopped, but the true residual is over the tolerance"
    each = min(host) / answer.iterations if answer.iterations else None
    return {
        "name": name,
        "peer": answer.is_peer,
        "converged": not reason,
        "reason": reason,
        "iterations": answer.iterations,
        "residual": residual,
        "host_seconds": host,
        "device_seconds": device if answer.uses_device else None,
        "first_run_seconds": float(laps[0, 0]),
        "compile_seconds": _seconds_compiling(stages),
        "seconds_per_iteration": each,
        "bytes_per_second": each and problem.bytes_per_iteration / each,
    }, history


def _seconds_compiling(stages: list["lw.trace.Record"]) -> float:
    outermost = [record for record in stages if record.metadata["stage"] in ("lower", "build")]
    return sum(record.time_ns * (1 if record.type == "stage_end" else -1) for record in outermost) / 1e9
