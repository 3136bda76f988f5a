"""Finds the CUDA C++ compiler, which is a wheel of its own, and runs it on sources that a Python program holds."""

import json
import os
import re
import time
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from lanewise import _core

DEBUG_BUILDS = "--lanewise-debug-builds"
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


def including(path: os.PathLike[str]) -> str:
    """A source that is the file at `path`."""
    name = os.fspath(Path(path).absolute())
    # The name in an #include has no escapes.
    if '"' in name or "\n" in name:
        raise ValueError(f"the path of a source cannot hold a quote or a new line: {name!r}")
    return f'#include "{name}"'


def compile_image(wanted_by: str, source: str, name: str, options: Sequence[str]) -> bytes:
    """The device code of `source`, which messages call `name`."""
    is_debugged = os.environ.get("LANEWISE_DEBUG", "0") not in ("", "0")
    return _compile(wanted_by, [(source, name)], [*options, *[DEBUG_BUILDS] * is_debugged])


def compile_export(wanted_by: str, function: str, units: Sequence[tuple[str, str]], options: Sequence[str]) -> bytes:
    """One device function of some `units`, each a source and its name, for a Python kernel to call."""
    return _compile(wanted_by, units, [*options, "-rdc=true", f"--lanewise-export={function}"])


def _compile(wanted_by: str, units: Sequence[tuple[str, str]], options: Sequence[str]) -> bytes:
    """The cache keeps the image until a header changes."""
    import tempfile

    nvcc = toolkit(wanted_by).NVCC
    key = json.dumps([units, options, str(Path.cwd()), nvcc, [os.environ.get(each) for each in _VARIABLES]])
    if cached := _core.load_cached(key.encode()):
        head, _, image = cached.partition(b"\n")
        files, stamps = json.loads(head)
        if _stamps(files) == stamps:
            return image

    began = time.time_ns()
    with tempfile.TemporaryDirectory(prefix="lanewise-") as folder:
        output, sources = Path(folder, "image"), [Path(folder, f"source{k or ''}.cu") for k in range(len(units))]
        for file, unit in zip(sources, units):
            file.write_bytes(numbered_from_one(*unit))
        # As if the sources lay in the current folder.
        arguments = ["-Xcompiler", "-iquote.", *options, "-fatbin", "-MD", "-MT", "image", "-MF", f"{sources[0]}.d"]
        run_nvcc(wanted_by, [*arguments, "-o", str(output), *map(str, sources)], units[0][1])
        if not output.exists():
            raise _core.Error(f"the options {' '.join(options)} ask for something other than kernels")
        image = output.read_bytes()
        files = [nvcc, *(header for file in sources for header in headers_in(Path(f"{file}.d")))]
    stamps = _stamps(files)
    if all(stamp is not None and stamp[0] < began for stamp in stamps):
        _core.store_cached(key.encode(), json.dumps([files, stamps]).encode() + b"\n" + image)
    return image
