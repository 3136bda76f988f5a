"""Finds the CUDA C++ compiler, which is a wheel of its own, and runs it on sources that a Python program holds."""

import json
import os
import re
import time
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from lanewise import _core

_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "PATH")
_PLACE = re.compile(r"^(?:\s*--> (.+?):(\d+)|(.+?):(\d+):\d+: (?:fatal )?error)", re.MULTILINE)


def toolkit(wanted_by: str) -> ModuleType:
    """The package `lanewise_cpp`."""
    try:
        import lanewise_cpp
    except ModuleNotFoundError:
        raise _core.Error(f"{wanted_by} needs the CUDA C++ compiler: pip install 'lanewise[cpp]'") from None
    return lanewise_cpp


def c_string(text: str) -> str:
    """A literal of C++ for any text."""
    plain = range(ord(" "), ord("~") + 1)
    spelt = (chr(b) if b in plain and b not in b'"\\?' else f"\\{b:03o}" for b in os.fsencode(text))
    return f'"{"".join(spelt)}"'


def numbered_from_one(source: str, name: str) -> bytes:
    """The contents of a file for `source`, which messages then call `name`."""
    text = source.removeprefix("\ufeff")
    return f"#line 1 {c_string(name)}\n{text}\n".encode(errors="surrogateescape")


def run_nvcc(wanted_by: str, arguments: Sequence[str], source_name: str) -> str:
    """Gives its warnings, or raises its errors."""
    import subprocess

    command = [toolkit(wanted_by).NVCC, *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode == 0:
        return done.stderr
    error = _core.CompileError(done.stderr.strip() or f"the compiler ended with the status {done.returncode}")
    place = _PLACE.search(done.stderr)
    error.file, error.line = (place[1] or place[3], int(place[2] or place[4])) if place else (source_name, 0)
    raise error


def _stamps(paths: Sequence[str]) -> list[list[int] | None]:
    def stamp(path: str) -> list[int] | None:
        try:
            status = Path(path).stat()
        except OSError:
            return None
        return [status.st_ctime_ns, status.st_size]

    return [stamp(path) for path in paths]


def headers_in(rule: Path) -> list[str]:
    """The rule is for make. Its first two words are the target and the source."""
    words = re.findall(r"(?:\\[ #]|\S)+", os.fsdecode(rule.read_bytes()).replace("\\\n", " "))
    return [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in words[2:]]


def compile_image(wanted_by: str, source: str, name: str, options: Sequence[str]) -> bytes:
    """The device code of `source`, which messages call `name`. The cache keeps it until a header changes."""
    import tempfile

    nvcc = toolkit(wanted_by).NVCC
    key = json.dumps([source, name, options, str(Path.cwd()), nvcc, [os.environ.get(each) for each in _VARIABLES]])
    if cached := _core.load_cached(key.encode()):
        head, _, image = cached.partition(b"\n")
        files, stamps = json.loads(head)
        if _stamps(files) == stamps:
            return image

    began = time.time_ns()
    with tempfile.TemporaryDirectory(prefix="lanewise-") as folder:
        file, output, rule = (Path(folder, each) for each in ("source.cu", "image", "rule"))
        file.write_bytes(numbered_from_one(source, name))
        # As if the source lay in the current folder.
        arguments = ["-Xcompiler", "-iquote.", *options, "-fatbin", "-MD", "-MT", "image", "-MF", str(rule)]
        run_nvcc(wanted_by, [*arguments, "-o", str(output), str(file)], name)
        if not output.exists():
            raise _core.Error(f"the options {' '.join(options)} ask for something other than kernels")
        image, files = output.read_bytes(), [nvcc, *headers_in(rule)]
    stamps = _stamps(files)
    if all(stamp is not None and stamp[0] < began for stamp in stamps):
        _core.store_cached(key.encode(), json.dumps([files, stamps]).encode() + b"\n" + image)
    return image
