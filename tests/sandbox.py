"""A process for the fuzzers to crash."""

import multiprocessing
from dataclasses import dataclass


@dataclass(frozen=True)
class Failure:
    kind: str  # stays the same while a program shrinks
    message: str


def serve(connection):
    while True:
        try:
            function, arguments = connection.recv()
        except EOFError:
            return
        try:
            connection.send(function(*arguments))
        except Exception as error:
            headline = str(error).partition("\n")[0]
            kind = "".join(c for c in headline if not c.isdigit())[:50]
            connection.send(Failure(f"{type(error).__name__}: {kind}", f"{type(error).__name__}: {error}"))


class Sandbox:
    """Calls functions in another process, so that a crash or a hang is a failure like any other."""

    def __init__(self, seconds):
        self.seconds = seconds
        self.process = None

    def run(self, function, *arguments):
        """What the function returns, or a Failure."""
        if self.process is None:
            context = multiprocessing.get_context("spawn")
            self.connection, other_end = context.Pipe()
            self.process = context.Process(target=serve, args=(other_end,), daemon=True)
            self.process.start()
            other_end.close()
        self.connection.send((function, arguments))
        try:
            if self.connection.poll(self.seconds):
                return self.connection.recv()
            kind = "hang"
        except EOFError:
            kind = "crash"
        self.process.kill()
        self.process.join()
        status, self.process = self.process.exitcode, None
        return Failure(kind, f"a {kind}, with exit status {status}")
