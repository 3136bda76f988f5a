"""What the runner prints, writes and draws."""

import io
import json
import math
from typing import Any

from lanewise._core import printable
from lanewise._outputs import PLOT_MAKER
from lanewise.solvers._runner.problem import Problem

VERSION = 1


def describe(problem: Problem) -> dict[str, Any]:
    """The report, before any solver has run."""
    device = problem.queue.device
    return {
        "version": VERSION,
        "devices": problem.world.everyones({"filter": device.filter, "name": device.name}),
        "system": {
            "matrix": problem.name,
            "n": problem.size,
            "nonzeros": problem.entries,
            "dtype": problem.dtype.name,
            "seed": problem.options.seed,
            "rtol": problem.rtol,
            "preconditioner": problem.preconditioner,
            "bounds": None,
            "rows": problem.edges,
        },
        "solvers": [],
        "skipped": {},
    }


def heading(report: dict[str, Any]) -> str:
    system, devices = report["system"], report["devices"]
    lines = []
    for rank, device in enumerate(devices):
        share = f" (rank {rank}, {system['rows'][rank + 1] - system['rows'][rank]} rows)" * (len(devices) > 1)
        lines.append(f"Device: {device['filter']}, {device['name']}{share}")
    kind = "dense" if system["nonzeros"] is None else f"{system['nonzeros']} nonzeros"
    lines.append(
        f"System: {printable(system['matrix'])}; n = {system['n']}, {kind}, {system['dtype']}, rtol {system['rtol']:g}"
        + ", Jacobi preconditioner" * bool(system["preconditioner"])
    )
    return "\n".join(lines)


def details(entry: dict[str, Any]) -> str:
    lines = [f"\n{entry['name']}: " + ("converged" if entry["converged"] else f"did not converge: {entry['reason']}")]
    for clock in ("host", "device"):
        if times := entry[f"{clock}_seconds"]:
            lines.append(f"  {clock + ' ms':<10}" + "".join(f"{seconds * 1e3:11.3f}" for seconds in times))
    return "\n".join(lines)


def summary(report: dict[str, Any]) -> str:
    def scaled(value: float | None, factor: float) -> str:
        return "-" if value is None else f"{value * factor:.1f}"

    rows = [("solver", "iterations", "true residual", "us/iteration", "GB/s", "compile ms")]
    rows += [
        (
            entry["name"],
            str(entry["iterations"]),
            f"{entry['residual']:.2e}",
            scaled(entry["seconds_per_iteration"], 1e6),
            scaled(entry["bytes_per_second"], 1e-9),
            scaled(entry["compile_seconds"], 1e3),
        )
        for entry in report["solvers"]
    ]
    widths = [max(map(len, column)) + 2 for column in zip(*rows)]
    lines = [""] + [row[0].ljust(widths[0]) + "".join(map(str.rjust, row[1:], widths[1:])) for row in rows]
    notes = [f"{name} was skipped: {reason}" for name, reason in report["skipped"].items()]
    if bounds := report["system"]["bounds"]:
        notes.insert(0, f"Chebyshev's eigenvalue bounds: {bounds[0]:.6g} to {bounds[1]:.6g}")
    return "\n".join(lines + [""] * bool(notes) + notes)


def without_nans(report: dict[str, Any]) -> Any:
    """JSON has no NaN or infinity, so those become null."""
    return json.loads(json.dumps(report), parse_constant=lambda _: None)


def plot(report: dict[str, Any], histories: dict[str, Any], form: str) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    axes = figure.subplots()
    for k, (name, history) in enumerate(histories.items()):
        # Curves often coincide, so each is thinner than the one under it.
        width = 1 + 0.6 * (len(histories) - 1 - k)
        axes.semilogy([value if 0 < value < math.inf else math.nan for value in history], label=name, linewidth=width)
    axes.set(xlabel="iteration", ylabel="|b - Ax|")
    axes.set_title(f"{printable(report['system']['matrix'])}, n = {report['system']['n']}", parse_math=False)
    axes.grid(alpha=0.3)
    if histories:
        axes.legend()
    mark: dict[str, Any] = {"metadata": {"Creator": PLOT_MAKER}}
    if form == "jpg":
        mark = {"pil_kwargs": {"comment": PLOT_MAKER}}
    picture = io.BytesIO()
    figure.savefig(picture, format=form, **mark)
    return picture.getvalue()
