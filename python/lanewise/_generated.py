"""Keeps the texts and syntax trees that the program gives to `compile`, `exec` and `eval`, since Python does not.

What is run straight after it is compiled is kept for as long as any of its code lives. Of the rest, the newest are.
"""

import collections
import functools
import pickle
import sys
import threading
import weakref
from collections.abc import Iterator
from types import CodeType
from typing import TYPE_CHECKING, NamedTuple

from lanewise import _core

if TYPE_CHECKING:
    import tempfile

_MAX_RECENT_BYTES = 16 << 20
# These compile files, which can be read again, or text that we hold already.
_NOT_GENERATORS = frozenset(
    {"importlib._bootstrap", "_frozen_importlib", "zipimport", "runpy", "_pytest.assertion.rewrite"}
    | {"dataclasses", "traceback", "lanewise._source", "lanewise._trees", "lanewise.cli.script"}
)


class Input(NamedTuple):
    contents: bytes
    is_tree: bool  # and so pickled, because generators go on to change their trees


class _Thread(threading.local):
    just_compiled: tuple[Input, ...] = ()


_thread = _Thread()
_lock = threading.RLock()
_recent: collections.OrderedDict[Input, None] = collections.OrderedDict()
_recent_bytes = 0
# By `id`, because equal code objects have lives of their own.
_of_code: dict[int, tuple[weakref.ref[CodeType], tuple[Input, ...]]] = {}


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def inputs(code: CodeType) -> Iterator[Input]:
    """What `code` may have been compiled from, the likeliest first."""
    yield from _of_code.get(id(code), (None, ()))[1]
    with _lock:
        newest_first = [*reversed(_recent)]
    name = code.co_name.encode() if code.co_name.isascii() and code.co_name.isidentifier() else b""
    yield from (each for each in newest_first if name in each.contents)


@functools.cache
def _folder() -> "tempfile.TemporaryDirectory[str]":
    import tempfile

    return tempfile.TemporaryDirectory(prefix="lanewise-generated-")


@functools.cache
def file_for(path: str, text: str, suffix: str = "") -> str:
    """`path` if there is such a file, else one of that name and `suffix` with `text` in it, while the process lasts."""
    from pathlib import Path

    if Path(path).is_file():
        return path
    file = Path(_folder().name, str(file_for.cache_info().misses), (Path(path).name[:100] or "generated") + suffix)
    file.parent.mkdir()
    file.write_text(f"{text}\n", "utf-8", "replace")
    return str(file)


def _on_compile(source: object, _file: object) -> None:
    global _recent_bytes
    before, _thread.just_compiled = _thread.just_compiled, ()
    if source is None or sys._getframe(1).f_globals.get("__name__") in _NOT_GENERATORS:
        return
    kept = Input(source, False) if isinstance(source, bytes) else Input(pickle.dumps(source), True)
    words = (b"FunctionDef", b"Lambda") if kept.is_tree else (b"def", b"lambda")
    if not any(word in kept.contents for word in words):
        return
    # A tree often comes unchanged from the text before it, which reads better.
    _thread.just_compiled = (*(each for each in before if kept.is_tree and not each.is_tree), kept)
    with _lock:
        _recent_bytes += 0 if kept in _recent else len(kept.contents)
        _recent[kept] = None
        _recent.move_to_end(kept)
        while _recent_bytes > _MAX_RECENT_BYTES and len(_recent) > 1:
            _recent_bytes -= len(_recent.popitem(last=False)[0].contents)


def _on_exec(code: object) -> None:
    compiled, _thread.just_compiled = _thread.just_compiled, ()
    if compiled and isinstance(code, CodeType):
        for each in nested(code):
            _of_code.setdefault(id(each), (weakref.ref(each, functools.partial(_of_code.pop, id(each))), compiled))


_core.watch_compiler(_on_compile, _on_exec)
