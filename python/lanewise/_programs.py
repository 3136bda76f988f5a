"""How a tool reaches the CUDA C++ programs that this process starts: through a folder that the environment names."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path


def leave_settings(folder: Path, **settings: object) -> None:
    """Each is a file. One that is None or False is not set."""
    for name, value in settings.items():
        if value is not None and value is not False:
            (folder / f"{name}.setting").write_bytes(os.fsencode(str(value)))


def files_in(folder: Path, ending: str) -> list[Path]:
    """In the order in which their processes started."""
    return sorted(folder.glob(f"*{ending}"), key=lambda file: (len(file.stem.partition("-")[0]), file.name))


@contextlib.contextmanager
def tool_folder(variable: str, **settings: object) -> Iterator[Path]:
    outer = os.environ.get(variable)
    with tempfile.TemporaryDirectory(prefix="lanewise-", ignore_cleanup_errors=True) as name:
        leave_settings(Path(name), **settings)
        os.environ[variable] = name
        try:
            yield Path(name)
        finally:
            os.environ.pop(variable, None)
            if outer is not None:
                os.environ[variable] = outer
