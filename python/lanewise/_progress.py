"""Progress of the launches that a tool slows down, on stderr."""

import sys
import time
from typing import TYPE_CHECKING

from lanewise._core import printable

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 1.0
SECONDS_BETWEEN_LINES = 10.0


class LaunchProgress:
    """A bar in a terminal, and now and then a line in a log. The core calls it, last with `done == total`."""

    def __init__(self, verb: str) -> None:
        self._verb = verb
        self._next_due: float | None = None
        self._bar: Progress | None = None

    def __call__(self, kernel: str, done: int, total: int) -> None:
        now, kernel = time.monotonic(), printable(kernel)
        if done == total:
            if self._bar is not None:
                self._bar.stop()
            self._bar = self._next_due = None
        elif self._next_due is None:
            self._next_due = now + QUIET_SECONDS
        elif now >= self._next_due and sys.stderr is not None:
            if sys.stderr.isatty():
                self._draw(f"{self._verb} {kernel}", done, total)
            else:
                print(f"lanewise: {self._verb} {kernel}: {done:,} of {total:,} blocks", file=sys.stderr, flush=True)
                self._next_due = now + SECONDS_BETWEEN_LINES

    def _draw(self, description: str, done: int, total: int) -> None:
        if self._bar is None:
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            self._bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task(escape(description), total=total)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done)
