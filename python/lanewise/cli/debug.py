"""Open a program in gdb, or in cuda-gdb for a CUDA device, ready for breakpoints in its kernels.

examples:
  lanewise debug train.py --epochs 3       then: break train.py:20 if i == 163, run, print a[i], info lanes
  lanewise debug --device cpu train.py     lane by lane on the CPU, even where there is a GPU
  lanewise debug ./app --size 1000         a CUDA C++ program, with breakpoints in host code too
  lanewise debug --batch -ex 'break scale' -ex run -ex backtrace train.py
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

import lanewise as lw
from lanewise.cli import script

EXTENSION = Path(lw.__file__).parent / "gdb"
OLDEST_GDB = 13
# gdb reads a pending condition in the language of the moment, and only C++ has `and` and `or`.
SETTINGS = ("language c++", "breakpoint pending on", "print thread-events off", "auto-load python-scripts off")
PYTHON_PROBE = "python print('Python in gdb', gdb.VERSION)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--batch", action="store_true", help="run the commands, or else the program, and exit")
    for flag, kind, meaning in (("-x", "FILE", "a file of gdb commands"), ("-ex", "COMMAND", "one gdb command")):
        parser.add_argument(
            flag,
            metavar=kind,
            dest="commands",
            action="append",
            default=[],
            type=lambda text, flag=flag: (flag, text),  # type: ignore[misc]
            help=f"run {meaning}; may be repeated",
        )
    parser.add_argument("--check", action="store_true", help="run the checker too, and stop at its findings")
    parser.add_argument("--extension", action="store_true", help="print the path of the gdb extension, and exit")
    script.add_arguments(parser)


def _fail(message: str, advice: str) -> NoReturn:
    sys.exit(f"lanewise debug: {message}\nhelp: {advice}")


def find_gdb() -> str:
    gdb = shutil.which("gdb") or _fail("gdb is not installed, or not on the PATH", "sudo apt-get install gdb")
    report = _probe(gdb, "-ex", PYTHON_PROBE)
    version = re.search(r"^Python in gdb \D*(\d+)", report, re.MULTILINE)
    if version is None:
        _fail(f"{gdb} was built without Python, which lanewise needs", "install the package gdb, not gdb-minimal")
    if int(version[1]) < OLDEST_GDB:
        _fail(f"{gdb} is version {version[1]}, and lanewise needs {OLDEST_GDB} or later", "conda-forge has a newer one")
    return gdb


def _find_cuda_gdb() -> str:
    toolkits = (os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda")
    folders = [*os.get_exec_path(), *(f"{toolkit}/bin" for toolkit in toolkits if toolkit)]
    gdb = shutil.which("cuda-gdb", path=os.pathsep.join(folders)) or _fail(
        "the device is a GPU, but cuda-gdb is not installed",
        "install the CUDA toolkit's cuda-gdb, or debug on the CPU with --device cpu",
    )
    _probe(gdb)
    return gdb


def _probe(gdb: str, *arguments: str) -> str:
    """Has `gdb` start a small program, and returns all that it says."""
    command = [gdb, "-nx", "-batch", "-readnever", *arguments, "-ex", "starti", "/bin/sh"]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    except OSError as error:
        _fail(f"{gdb} cannot be run: {error.strerror}", "install it again")
    if re.search("ptrace: |Could not trace", done.stderr + done.stdout):
        _fail(
            f"{gdb} is not allowed to trace programs here (ptrace was refused)",
            "start a container with --cap-add=SYS_PTRACE, or set the sysctl kernel.yama.ptrace_scope to 1",
        )
    return done.stdout


def _debug_executable(options: argparse.Namespace, command: list[str]) -> int:
    os.environ.update(LANEWISE_DEBUG="1", LANEWISE_DEBUG_CPP="1")
    if not options.check:
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # It is meant for gdb.
    with lw.check() as report:
        status = subprocess.run(command).returncode
    print(f"lanewise check: {report.summary()}", file=sys.stderr)
    return status or int(bool(report.findings))


def main(options: argparse.Namespace) -> int:
    if options.extension:
        print(EXTENSION / "load.py")
        return 0
    if options.check:
        options.device = "cpu"
    program = script.prepare(options)
    if options.executable:
        options.device = "cpu"
    backend = (lw.Device(options.device) if options.device else lw.Device()).backend
    commands = [word for command in options.commands for word in command]
    if options.batch:
        commands = ["-batch", *(commands or ["-ex", "run"])]
    setup = [word for setting in SETTINGS for word in ("-iex", f"set {setting}")]
    if os.environ.get("NO_COLOR"):  # gdb 13 does not read it.
        setup += ["-iex", "set style enabled off"]
    if backend == "cpu":
        gdb = find_gdb()
        setup += ["-ix", f"{EXTENSION}/load.py", "-ix", f"{EXTENSION}/exit_status.py"]
        setup += [] if options.executable else ["-iex", "set host-functions off"]
    elif backend == "cuda":
        gdb = _find_cuda_gdb()
        setup += ["-iex", "skip -gfile *.cu"]  # Only the generated helpers have lines there.
        commands += ["-ex", "quit $_isvoid($_exitcode) ? 0 : $_exitcode"] if options.batch else []
    else:
        _fail(f"there is no debugger for {backend} devices", "debug on the CPU with --device cpu")
    if options.executable:
        return _debug_executable(
            options, [gdb, "-quiet", *setup, *commands, "--args", options.executable, *program[1:]]
        )
    run = [
        sys.executable,
        "-m",
        "lanewise",
        "check" if options.check else "run",
        *["-m"] * options.is_module,
        "--",
        *program,
    ]
    return os.execve(gdb, [gdb, "-quiet", *setup, *commands, "--args", *run], os.environ | {"LANEWISE_DEBUG": "1"})
