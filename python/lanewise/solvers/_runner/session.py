"""One `lanewise solve`, from its options to its exit status."""

import argparse
import sys
import traceback
from pathlib import Path
from typing import Any

import lanewise as lw
from lanewise._outputs import Output
from lanewise._ranks import SharedTimeline
from lanewise.cli import outputs
from lanewise.solvers._runner import contenders, report
from lanewise.solvers._runner.files import BadFile
from lanewise.solvers._runner.problem import Problem
from lanewise.solvers._runner.timing import time_solver
from lanewise.solvers._runner.world import World

REFUSED = 2


def run(options: argparse.Namespace) -> int:
    try:
        world = World()
    except lw.Error as error:
        print(f"lanewise solve: error: {error}", file=sys.stderr)
        return REFUSED
    try:
        problem = _agreed_problem(options, world)
        if problem is None:
            return REFUSED
        timeline = SharedTimeline(options.trace) if options.trace else None
        status = None
        try:
            status = _time_all(problem)
        finally:
            if timeline:
                timeline.close(is_complete=status is not None)
        return status
    except (lw.Error, MemoryError, OSError) as error:
        print(f"lanewise solve: error: {error}", file=sys.stderr, flush=True)
        world.abort()
        return 1
    except Exception:
        if world.ranks > 1:
            traceback.print_exc()
            world.abort()
        raise


def _agreed_problem(options: argparse.Namespace, world: World) -> Problem | None:
    """None on every rank, if any rank cannot go on."""
    problem = kind = complaint = None
    try:
        device = world.choose_device(options.device)
        kind = f"{device.backend} ({device.name})"
        problem = Problem(options, world, device)
    except BadFile as error:
        complaint = outputs.printable_lines(f"cannot use {options.matrix}: {error}")
    except (lw.Error, MemoryError) as error:
        complaint = str(error)
    kinds, complaints = zip(*world.everyones((kind, complaint)))
    complaint = next(filter(None, complaints), None)
    if complaint is None and len(set(kinds)) > 1:
        # They each decide when to stop, which they do together only if they round alike.
        complaint = f"every rank needs the same kind of device, but they have {' and '.join(dict.fromkeys(kinds))}"
    if complaint is None:
        return problem
    if world.rank == 0:
        print(f"lanewise solve: error: {complaint}", file=sys.stderr)
    return None


def _time_all(problem: Problem) -> int:
    options, is_first = problem.options, problem.world.rank == 0

    def say(text: str) -> None:
        if is_first:
            print(text, flush=True)

    found = report.describe(problem)
    histories: dict[str, Any] = {}
    say(report.heading(found))
    for solver in contenders.SOLVERS:
        name = contenders.name_of(solver)
        if options.only and name not in options.only:
            continue
        try:
            entry, history = time_solver(solver, problem)
        except contenders.Unavailable as reason:
            found["skipped"][name] = str(reason)
            continue
        found["solvers"].append(entry)
        if history is not None:
            histories[name] = history
        say(report.details(entry))
    found["system"]["bounds"] = vars(problem).get("bounds")
    say(report.summary(found))
    was_refused = bool(options.only and found["skipped"])
    # A peer's failure counts only if the user asked for that peer.
    has_failed = was_refused or not all(
        entry["converged"] or (entry["peer"] and not options.only) for entry in found["solvers"]
    )
    contents: dict[Output | None, object] = {}
    if is_first and options.json:
        contents[options.json] = report.without_nans(found)
    if is_first and options.plot:
        contents[options.plot] = report.plot(found, histories, Path(options.plot.name).suffix[1:].lower() or "png")
    is_written = outputs.deliver_reports(options, contents, has_failed=has_failed, is_empty=False)
    return int(has_failed or not is_written)
