"""Ends each task of a process pool with a wait, so that a kernel's fault fails the task that launched it.

A pool ignores its workers' exit statuses, and may kill them. It has no hook for a task's end either, and lanewise may
be imported in the middle of one, so the wait comes where the result is pickled.
"""

import importlib
import os
import sys
from typing import Any

from lanewise import _core

_POOL, _EXECUTOR = ("multiprocessing.pool", "worker"), ("concurrent.futures.process", "_sendback_result")


def _after_the_work(sender: tuple[Any, str], message: Any) -> Any:
    """`message`, or one that carries the fault. An exception of the task's own goes first."""
    try:
        _core.finish_work()
    except Exception as fault:
        fault.add_note("note: the task ended before any wait could raise this")
        if not (message[2][0] if sender == _POOL else message.exception is None):
            print(fault, *fault.__notes__, sep="\n", file=sys.stderr, flush=True)
        elif sender == _POOL:
            return *message[:2], (False, fault)
        else:
            raise
    return message


def _watch_results() -> None:
    reduction = sys.modules.get("multiprocessing.reduction")
    if reduction is None or reduction.ForkingPickler.dumps.__module__ == __name__:
        return
    usual = reduction.ForkingPickler.dumps.__func__

    def dumps(kind: type, message: Any, protocol: int | None = None) -> Any:
        frame = sys._getframe(1).f_back  # The caller of the queue's `put`.
        sender = frame and (frame.f_globals.get("__name__"), frame.f_code.co_name)
        return usual(kind, _after_the_work(sender, message) if sender in (_POOL, _EXECUTOR) else message, protocol)

    reduction.ForkingPickler.dumps = classmethod(dumps)


os.register_at_fork(after_in_child=_watch_results)
if "--multiprocessing-fork" in sys.orig_argv or (
    (_process := sys.modules.get("multiprocessing.process")) and _process.parent_process()
):
    importlib.import_module("multiprocessing.reduction")
    _watch_results()
