"""Be a debug adapter for an editor: speak the Debug Adapter Protocol on standard input and output.

The editor starts this. Its `launch` request takes:
  program   the Python script, or an executable that `lanewise nvcc` has built
  args      a list of its arguments
  cwd       the folder to run it in
  env       more environment variables
  check     true to run the checker too, and stop at its findings

examples:
  lanewise dap    the command to name in the editor's settings
"""

import argparse
import os
import sys

from lanewise.cli import debug


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def main(options: argparse.Namespace) -> int:
    gdb = debug.find_gdb()
    # gdb gets none of the protocol's streams as its own, so nothing that it prints can come between two messages.
    requests, replies = os.dup(0), os.dup(1)
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    (out, program_out), (err, program_err), script = os.pipe(), os.pipe(), os.memfd_create("launch")
    for descriptor in (requests, replies, out, program_out, err, program_err, script):
        os.set_inheritable(descriptor, True)
    starter = {"python": sys.executable, "shell": os.environ.get("SHELL")}
    starter |= {"script": script, "stdout": program_out, "stderr": program_err}  # type: ignore[dict-item]
    arguments = (requests, replies, {out: "stdout", err: "stderr"}, starter)
    settings = (*debug.SETTINGS, "style enabled off", "confirm off", "width 0")
    command = [gdb, "-nx", "-batch", *(word for setting in settings for word in ("-iex", f"set {setting}"))]
    command += ["-x", f"{debug.EXTENSION}/load.py", "-ex", "set host-functions off"]
    command += ["-ex", f"python import lanewise_gdb.dap.adapter as adapter; adapter.serve{arguments!a}"]
    return os.execve(gdb, [*command, sys.executable], os.environ | {"SHELL": "/bin/sh"})
