"""Record a timeline of a program, and print a summary.

examples:
  lanewise trace -o timeline.json train.py     open the file at ui.perfetto.dev
  lanewise trace --graph tasks.dot train.py    then: dot -Tsvg tasks.dot -o tasks.svg
  lanewise trace --print --driver train.py     log every record, with CUDA's calls
  mpirun -n 4 lanewise trace train.py          one timeline, with a process for each rank
  nsys profile lanewise trace --nvtx train.py
"""

import argparse
import atexit
import os
import sys
from pathlib import Path

import lanewise as lw
from lanewise._ranks import SharedTimeline, launched_rank
from lanewise.cli import script


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", default="lanewise-trace.json", help="default: %(default)s")
    parser.add_argument("--graph", metavar="FILE", help="also write the task graph, for Graphviz")
    parser.add_argument("--print", action="store_true", help="log records as they happen")
    parser.add_argument("--driver", action="store_true", help="include each call into the device's driver")
    parser.add_argument("--nvtx", action="store_true", help="mark ranges for Nsight Systems")
    script.add_arguments(parser)


class Session:
    """It ends at exit, after the program's threads and exit handlers, which may still launch kernels."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.process = os.getpid()
        self.stdout = sys.stdout
        self.summary = lw.trace.Summary()
        self.tools: list[lw.trace.Subscription | SharedTimeline] = []
        self.is_first_rank = launched_rank()[0] == 0

    def start(self) -> None:
        options = self.options
        outputs = [name for name in (options.output, options.graph) if name is not None]
        for name in outputs:
            if Path(name).suffix == ".py" or Path(name).resolve() == Path(sys.argv[0]).resolve():
                options.parser.error(f"{name} looks like a program, and would be overwritten")
        if len({Path(name).resolve() for name in outputs}) < len(outputs):
            options.parser.error("the timeline and the graph need a file each")
        try:
            if options.nvtx:
                self.tools.append(lw.trace.nvtx())
            if options.graph is not None and self.is_first_rank:
                self.tools.append(lw.trace.graph(options.graph))
            self.tools.append(SharedTimeline(options.output, driver=options.driver))
        except lw.Error as error:
            options.parser.error(str(error))
        if options.print:
            streams = {point.stream for point in lw.trace.points() if options.driver or point.stream != "driver"}
            self.tools.append(lw.trace.subscribe(self.log, streams))
        atexit.register(self.end)

    def log(self, record: "lw.trace.Record") -> None:
        self.stdout.write(f"{record.time_ns / 1e9:.6f} [{record.thread}] {record}\n")
        self.stdout.flush()

    def end(self, *, wait: bool = True) -> None:
        atexit.unregister(self.end)
        self.summary.close(wait=wait)
        for tool in self.tools:
            tool.close(wait=False)
        if os.getpid() == self.process and self.is_first_rank and not self.stdout.closed:
            sys.stdout = self.stdout
            self.summary.print()
            print(f"\nOpen {self.options.output} at https://ui.perfetto.dev")


def main(options: argparse.Namespace) -> int:
    script.prepare(options)  # First, so that a mistyped command changes no file.
    session = Session(options)
    session.start()
    try:
        return script.run(options)
    except KeyboardInterrupt:
        session.end(wait=False)
        raise
