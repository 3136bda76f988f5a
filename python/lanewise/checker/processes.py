"""One check, across the processes that a program starts.

The first process makes a folder, and names it in the environment. Each descendant that was forked, or that imports
lanewise, keeps a file there with all that it has found. It writes that after every launch, because a pool's workers
are ended by a signal. A CUDA C++ program does the same, in src/cudart/tools/check.cpp.
"""

import contextlib
import fnmatch
import os
import pickle
import secrets
import shutil
import signal
import tempfile
import weakref
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lanewise import _core, _programs
from lanewise._progress import LaunchProgress
from lanewise.checker import captures

VARIABLE = "LANEWISE_CHECK_FOLDER"
NEWS = signal.SIGURG  # tells the first process of a finding; it is ignored unless that listens

Fields = dict[str, Any]
Results = tuple[list[Fields], int]  # the findings and notes, and the number of launches


@dataclass(frozen=True)
class Settings:
    nonfinite: bool
    kernel: str | None
    launches: int | None
    first_process: int


def identity(fields: Fields) -> tuple[Any, ...]:
    """What the core tells findings apart by."""
    lines = {side["location"][:2] for side in (fields["first"], fields["second"]) if side}
    return fields["kind"], fields["is_note"], fields["array"], frozenset(lines)


class Watch:
    """This process's part in a check."""

    def __init__(self, settings: Settings, folder: Path, on_finding: Callable[[], None] | None = None) -> None:
        self._settings = settings
        self._folder = folder
        self._on_finding = on_finding
        self._file = folder / secrets.token_hex(8)
        self._launches: Counter[str] = Counter()
        self._inherited: tuple[dict[Any, int], int] = {}, 0
        self._seen = 0
        self._stale: dict[Any, Fields] = {}
        self._final: Results | None = None
        # The core cannot let go of a cycle.
        self_ = weakref.proxy(self)
        self._checker = _core.Checker(
            settings.nonfinite,
            os.environ.get("LANEWISE_DEBUG", "") not in ("", "0"),
            LaunchProgress("checking"),
            lambda kernel: self_._selects(kernel),
            lambda findings: self_._after_work(findings),
        )
        _watches.add(self)

    @property
    def is_first(self) -> bool:
        return os.getpid() == self._settings.first_process

    @property
    def screened(self) -> int:
        return self._checker.screened

    def _selects(self, kernel: str) -> bool:
        pattern, most = self._settings.kernel, self._settings.launches
        if not self.is_first and not self._folder.exists():  # A worker may outlive the check.
            return False
        self._launches[kernel] += 1
        if (pattern is not None and not fnmatch.fnmatchcase(kernel, pattern)) or (
            most and self._launches[kernel] > most
        ):
            return False
        for note in captures.notes_on(kernel):
            self._stale.setdefault(identity(note), note)
        return True

    def _after_work(self, findings: int) -> None:
        is_news, self._seen = findings > self._seen, findings
        if not self.is_first:
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                draft = self._file.with_suffix(".draft")
                draft.write_bytes(pickle.dumps(self._own_results()))
                draft.replace(self._file.with_suffix(".results"))
                if is_news:
                    os.kill(self._settings.first_process, NEWS)
        elif is_news and self._on_finding:
            self._on_finding()

    def _own_results(self) -> Results:
        found, launches = self._checker.results()
        found = (*found, *self._stale.values())
        counts, earlier_launches = self._inherited
        own = (fields | {"count": fields["count"] - counts.get(identity(fields), 0)} for fields in found)
        return [
            fields for fields in own if fields["count"] > 0 or identity(fields) not in counts
        ], launches - earlier_launches

    def after_fork(self) -> None:
        """The checker's findings so far are the parent's."""
        found, launches = self._checker.results()
        self._inherited = {identity(fields): fields["count"] for fields in (*found, *self._stale.values())}, launches
        self._file = self._folder / secrets.token_hex(8)

    def results(self, *, with_own: bool = True) -> Results:
        if self._final:
            return self._final
        parts = [self._own_results()] if with_own else []
        if self.is_first:
            for file in _programs.files_in(self._folder, ".program"):
                unpacked, launches = _core.unpack_check(file.read_bytes())
                parts.append((list(unpacked), launches))
            # Workers end in any order, and the report must not.
            theirs = [pickle.loads(file.read_bytes()) for file in self._folder.glob("*.results")]
            parts += sorted(theirs, key=lambda part: [fields["text"] for fields in part[0]])
        if len(parts) == 1:
            return parts[0]
        merged: dict[Any, Fields] = {}
        for part, (found, _) in enumerate(parts):
            for number, fields in enumerate(found):
                key = identity(fields)
                if key in merged and merged[key]["part"] == part:  # The core had a reason to keep them apart.
                    key = (*key, number)
                earlier = merged.get(key)
                merged[key] = (
                    earlier | {"count": earlier["count"] + fields["count"]} if earlier else fields | {"part": part}
                )
        return list(merged.values()), sum(launches for _, launches in parts)

    def stop(self) -> None:
        self._checker.stop()
        self._final = self.results()
        _watches.discard(self)
        if self.is_first:
            shutil.rmtree(self._folder, ignore_errors=True)


_watches: set[Watch] = set()


def of_the_command() -> Settings | None:
    """Those of `lanewise check`, if this process runs under it."""
    settings = (watch._settings for watch in _watches)
    return next(settings, None) if "LANEWISE_CHECK_PREFIX" in os.environ else None


def _after_fork() -> None:
    for watch in _watches:
        watch.after_fork()


os.register_at_fork(after_in_child=_after_fork)


def begin(settings: Settings, on_finding: Callable[[], None] | None) -> tuple[Watch, Path]:
    folder = Path(tempfile.mkdtemp(prefix="lanewise-check-"))
    (folder / "settings").write_bytes(pickle.dumps(settings))
    _programs.leave_settings(folder, nonfinite=settings.nonfinite, kernel=settings.kernel, launches=settings.launches)
    return Watch(settings, folder, on_finding), folder


def join() -> None:
    """Take part in the check that an ancestor has begun, unless that is over."""
    folder = Path(os.environ[VARIABLE])
    with contextlib.suppress(FileNotFoundError):
        if folder.stat().st_uid == os.getuid():
            Watch(pickle.loads((folder / "settings").read_bytes()), folder)
