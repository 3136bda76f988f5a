"""Takes lanewise along into the processes that a program starts."""

from collections.abc import Sequence
from typing import Any

from lanewise._install import install

_SERVERS = ("from multiprocessing.spawn import", "from multiprocessing.forkserver import")


def install_everywhere() -> None:
    """Install lanewise here, and in the interpreters that `multiprocessing` starts from now on.

    Those import the main script again. A fork server does so before it hears from its parent, so the only place that
    is early enough is the command that they are started with.
    """
    from multiprocessing import util

    install()
    start = util.spawnv_passfds
    if start.__module__ == __name__:
        return

    def start_installed(path: Any, arguments: Sequence[Any], descriptors: Any) -> int:
        first = f"import {__name__}; {__name__}.install_everywhere(); "
        words = [first + word if any(server in str(word) for server in _SERVERS) else word for word in arguments]
        return start(path, words, descriptors)

    util.spawnv_passfds = start_installed  # type: ignore[assignment]
