"""Talks to a real gdb through pipes, one command at a time."""

import os
import re
import select
import subprocess
import sys

PROMPT = "<gdb is ready>"
# What gdb says of threads and of other libraries' debug information differs from machine to machine.
NOISE = re.compile(
    r"^(\[Thread debugging|Using host libthread_db|\[Switching to [Tt]hread|\[New Thread|\[Thread 0x|Starting program"
    r"|Reading symbols|\(No debugging symbols|BFD: |warning: |Run till exit|Continuing\.).*\n",
    re.MULTILINE,
)
# Later versions of gdb put one before each error and warning.
EMOJI = re.compile("[\u274c\u26a0]\ufe0f ")
LANEWISE_DEBUG = [sys.executable, "-m", "lanewise", "debug"]


class Session:
    def __init__(self, command, **environment):
        self.process = subprocess.Popen(
            command,
            env=os.environ | {"PYTHONUNBUFFERED": "1", "DEBUGINFOD_URLS": "", "LANEWISE_DEVICE": "cpu"} | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
        )
        self(f"set prompt {PROMPT}", "set confirm off", "set width 0", "set height 0")

    def __call__(self, *commands):
        """Runs the commands, and returns what the last one printed."""
        for command in commands:
            self.process.stdin.write(f"{command}\n".encode())
            output = b""
            while not output.endswith(PROMPT.encode()):
                assert select.select([self.process.stdout], [], [], 120)[0], f"no answer to {command}: {output}"
                output += (more := os.read(self.process.stdout.fileno(), 1 << 16))
                assert more, f"gdb ended at {command}: {output}"
        return NOISE.sub("", EMOJI.sub("", output.decode().removesuffix(PROMPT))).strip("\n")

    def value(self, expression):
        return re.sub(r"^\$\d+ = ", "", self(f"print {expression}"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.communicate(b"kill\nquit\n", timeout=20)
        finally:
            self.process.kill()
