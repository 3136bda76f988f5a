"""The one way in which lanewise writes a file for the user.

A file is written under another name and then renamed, so it is never seen half done. It takes the place only of an
empty file or of one of its own kind, whose mode and owner it keeps. A symbolic link is followed. A pipe, a terminal or
an open descriptor such as /dev/stdout is simply written to.
"""

import contextlib
import errno
import json
import os
import re
import secrets
import stat
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

_MOST_LINKS = 40  # as in Linux
_MARK_WITHIN_BYTES = 1 << 20
_MOST_REPORT_BYTES = 1 << 28


class Kind(NamedTuple):
    """`recognises` must hold for the files that earlier releases wrote too."""

    name: str
    recognises: Callable[[Path], bool]


def _starts(pattern: bytes) -> Callable[[Path], bool]:
    def recognises(path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(pattern, file.read(_MARK_WITHIN_BYTES), re.DOTALL) is not None

    return recognises


def _is_json(test: Callable[[Any], bool]) -> Callable[[Path], bool]:
    def recognises(path: Path) -> bool:
        try:
            return path.stat().st_size <= _MOST_REPORT_BYTES and test(json.loads(path.read_bytes()))
        except (ValueError, LookupError, TypeError, RecursionError):
            return False

    return recognises


def _has_keys(keys: str) -> Callable[[Path], bool]:
    return _is_json(lambda report: isinstance(report, dict) and report.keys() >= {"version", *keys.split()})


FINDINGS = Kind("a JSON report of `lanewise check`", _has_keys("findings notes launches"))
SARIF = Kind(
    "a SARIF report of `lanewise check`",
    _is_json(lambda log: [run["tool"]["driver"]["name"] for run in log["runs"]] == ["lanewise"]),
)
COSTS = Kind("a JSON report of `lanewise inspect`", _has_keys("kernels accesses branches"))
PAGE = Kind("a page of `lanewise inspect`", _starts(rb"<!doctype html>.{,600}<title>lanewise inspect</title>"))
TIMELINE = Kind("a timeline of lanewise's", _starts(rb'\{"displayTimeUnit":"ns","otherData":\{"origin_unix_ns":'))
TASK_GRAPH = Kind("a task graph of lanewise's", _starts(rb'digraph tasks \{\s+node \[fontname="sans"\];\s+edge \['))
EMITTED = Kind(
    "a file of `lanewise emit`", _starts(rb"(?://[^\n]*\n)*?// Translated from [^\n]* by `lanewise emit`\.\r?\n")
)
PICTURE = Kind(
    "a picture of lanewise's",
    _starts(rb'<svg xmlns=[^>]* font-family="monospace" font-size="12" text-anchor="middle" fill="#\w+">\s<rect '),
)
SOLVER_TIMES = Kind("a JSON report of `lanewise solve`", _has_keys("devices system solvers skipped"))
PLOT_MAKER = "plotted by lanewise solve"
PLOT = Kind("a plot of `lanewise solve`", _starts(rb"(?:\x89PNG|\xff\xd8|%PDF|<\?xml).*?" + PLOT_MAKER.encode()))
SAVED_KERNELS = Kind("a file of saved kernels", _starts(rb"\x89LWK\r\n\x1a\n"))


class Output:
    """A file that is to be written. Each step raises `OSError` if it cannot be; making this changes nothing yet."""

    def __init__(self, path: str | os.PathLike[str], kind: Kind) -> None:
        self.name = os.fspath(path)
        self._kind = kind
        self._written: Path | None = None
        with self._blamed():
            self.path, self.descriptor = _follow(Path(path).absolute())
            self.is_stream = self.descriptor is not None or self.path.is_fifo() or self.path.is_char_device()
            if self.descriptor is not None:
                os.write(self.descriptor, b"")
            elif not self.is_stream:
                self._earlier(self.path)
                if not os.access(self.path.parent, os.W_OK):
                    self.path.parent.stat()
                    raise OSError(errno.EACCES, "its folder is read-only")

    def write(self, contents: str | bytes, *, is_complete: bool = True) -> Path:
        """All at once. Returns where it is: the output of a run that failed does not replace an earlier one."""
        data = contents.encode(errors="replace") if isinstance(contents, str) else contents
        return self.fill(lambda file: file.write(data), is_complete=is_complete)

    def fill(self, write: Callable[[BinaryIO], object], *, is_complete: bool = True) -> Path:
        """The same, for contents that `write` puts into an open file."""
        with self._blamed():
            if self.is_stream:
                with self._open_stream() as file:
                    write(file)
                return self.path
            place = self.path if is_complete else self._provisional_place()
            draft, file = self._open_draft()
            try:
                with file:
                    write(file)
                    file.flush()
                    os.fsync(file.fileno())
                self._move(draft, place)
            finally:
                draft.unlink(missing_ok=True)
            return place

    def begin(self) -> BinaryIO:
        """For a file that is read while it grows. Until `finish`, it is where that of a failed run would be."""
        with self._blamed():
            if self.is_stream:
                return self._open_stream()
            draft, file = self._open_draft()
            try:
                self._written = self._provisional_place()
                self._move(draft, self._written)
            except OSError:
                file.close()
                draft.unlink()
                raise
            return file

    def finish(self, *, is_complete: bool) -> Path:
        """Returns where the file that `begin` gave now is."""
        if is_complete and self._written not in (None, self.path):
            with self._blamed():
                self._move(self._written, self.path)
            self._written = self.path
        return self._written or self.path

    @contextlib.contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OSError(error.errno, error.strerror, self.name) from None

    def _earlier(self, path: Path) -> os.stat_result | None:
        """Of the file that would be replaced. The program may make one at any time, so each step asks again."""
        try:
            status = path.stat()
        except FileNotFoundError:
            return None
        if stat.S_ISDIR(status.st_mode):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if not stat.S_ISREG(status.st_mode) or (status.st_size > 0 and not self._kind.recognises(path)):
            subject = "it" if path == self.path else repr(path.name)
            raise OSError(errno.EEXIST, f"{subject} is not {self._kind.name}, and would be overwritten")
        if not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        return status

    def _provisional_place(self) -> Path:
        earlier = self._earlier(self.path)
        return self.path.with_stem(f"{self.path.stem}.partial") if earlier and earlier.st_size else self.path

    def _open_stream(self) -> BinaryIO:
        for stream in (sys.__stdout__, sys.__stderr__):
            if stream and not stream.closed:
                stream.flush()
        # Opening /dev/stdout anew would empty a file that the shell redirects it to.
        return self.path.open("ab") if self.descriptor is None else os.fdopen(os.dup(self.descriptor), "wb")

    def _open_draft(self) -> tuple[Path, BinaryIO]:
        earlier = self._earlier(self.path)
        draft = self.path.with_name(f".lanewise-{secrets.token_hex(8)}")
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if earlier else 0o666)
        if earlier:
            # Only root can give a file away, and some file systems have no owners or modes.
            for owner, group in ((-1, earlier.st_gid), (earlier.st_uid, -1)):
                with contextlib.suppress(OSError):
                    os.fchown(descriptor, owner, group)
            with contextlib.suppress(OSError):
                os.fchmod(descriptor, stat.S_IMODE(earlier.st_mode))
        return draft, os.fdopen(descriptor, "wb")

    def _move(self, source: Path, target: Path) -> None:
        self._earlier(target)
        source.replace(target)


def _follow(path: Path) -> tuple[Path, int | None]:
    """Where the links lead, and the descriptor of this process that they name, if they do."""
    for _ in range(_MOST_LINKS):
        folder = Path(os.path.realpath(path.parent))
        path = folder / path.name
        if folder == Path(os.path.realpath("/proc/self/fd")) and path.name.isdecimal():
            return path, int(path.name)
        # The link to another process's pipe leads to no path.
        if not path.is_symlink() or (folder.is_relative_to("/proc") and path.is_fifo()):
            return path, None
        path = folder / path.readlink()
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))


def as_json(report: object) -> str:
    return json.dumps(report, indent=2) + "\n"
