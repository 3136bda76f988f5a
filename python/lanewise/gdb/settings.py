import contextlib
from collections.abc import Iterator

import gdb


@contextlib.contextmanager
def setting(name: str, value: str) -> Iterator[None]:
    """Changes, for a while, one of gdb's settings whose value is a word."""
    before = gdb.parameter(name)
    gdb.execute(f"set {name} {value}", to_string=True)
    try:
        yield
    finally:
        gdb.execute(f"set {name} {before}", to_string=True)
