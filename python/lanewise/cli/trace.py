"""Record a timeline of a program, and print a summary.

examples:
  lanewise trace -o timeline.json train.py     open the file at ui.perfetto.dev
  lanewise trace --graph tasks.dot train.py    then: dot -Tsvg tasks.dot -o tasks.svg
  lanewise trace --print --driver train.py     log every record, with CUDA's calls
  lanewise trace ./app                         a CUDA C++ program
  mpirun -n 4 lanewise trace train.py          one timeline, with a process for each rank
  nsys profile lanewise trace --nvtx train.py
"""

import argparse
import sys
from pathlib import Path

import lanewise as lw
from lanewise import _core, _programs
from lanewise._core import printable
from lanewise._outputs import TASK_GRAPH, TIMELINE
from lanewise._ranks import SharedTimeline, launched_rank
from lanewise.cli import outputs, pipes, script


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="FILE", default="lanewise-trace.json", help="the timeline; default: %(default)s"
    )
    parser.add_argument("--graph", metavar="FILE", help="also write the task graph, for Graphviz")
    parser.add_argument("--print", action="store_true", help="log records as they happen")
    parser.add_argument("--driver", action="store_true", help="include each call into the device's driver")
    parser.add_argument("--nvtx", action="store_true", help="mark ranges for Nsight Systems")
    script.add_arguments(parser)


class Session:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.readers: dict[Path, tuple[_core.RecordReader, int]] = {}
        self.stdout = pipes.Forgiving(sys.stdout)
        self.is_first_rank = launched_rank()[0] == 0
        graph = options.graph if self.is_first_rank else None
        self.files = outputs.claim(options, (options.output, TIMELINE), (graph, TASK_GRAPH))
        timeline_file, graph_file = self.files
        assert timeline_file is not None
        self.listeners: list[lw.trace.Subscription] = []
        try:
            if options.nvtx:
                self.listeners.append(lw.trace.nvtx())
            self.timeline = SharedTimeline(timeline_file, driver=options.driver)
            self.graph = lw.trace.graph(graph_file.path) if graph_file else None
        except lw.Error as error:
            options.parser.error(str(error))
        except OSError as error:
            options.parser.error(outputs.complaint(error))
        self.summary = lw.trace.Summary()
        if options.print:
            streams = {point.stream for point in lw.trace.points() if options.driver or point.stream != "driver"}
            self.listeners.append(lw.trace.subscribe(self.log, streams))

    def log(self, record: "lw.trace.Record") -> None:
        self.stdout.write(f"{record.time_ns / 1e9:.6f} [{record.thread}] {record}\n")
        self.stdout.flush()

    def read_programs(self) -> bool:
        """Takes in what CUDA C++ programs have recorded so far."""
        for path in _programs.files_in(self.folder, ".records"):
            reader, start = self.readers.get(path) or (_core.RecordReader(len(self.readers)), 0)
            with path.open("rb") as file:
                file.seek(start)
                while more := file.read(2**20):
                    reader.feed(more)
                self.readers[path] = reader, file.tell()
        return True

    def end(self, status: int) -> int:
        self.read_programs()
        self.summary.close(wait=False)
        for listener in self.listeners:
            listener.close(wait=False)
        if self.is_first_rank and not self.stdout.closed:
            with outputs.beside(*self.files):
                self.summary.print()
        timeline_file, graph_file = self.files
        assert timeline_file is not None
        try:
            place = self.timeline.close(wait=False, is_complete=status == 0)
            outputs.say_if_aside(self.options, timeline_file, place)
            if self.graph and graph_file:
                self.graph.close(wait=False, is_complete=status == 0)
                outputs.say_if_aside(self.options, graph_file, self.graph.path)
        except (lw.Error, OSError) as error:
            outputs.say(self.options, f"error: {error}")
            return status or 1
        if self.is_first_rank and not self.stdout.closed and not any(file and file.is_stream for file in self.files):
            name = self.options.output if place == timeline_file.path else str(place)
            print(f"\nOpen {printable(name)} at https://ui.perfetto.dev")
        return status


def main(options: argparse.Namespace) -> int:
    script.prepare(options)  # First, so that a mistyped command changes no file.
    if options.nvtx and options.executable:
        options.parser.error("--nvtx is for Python programs")
    with _programs.tool_folder("LANEWISE_TRACE_FOLDER") as folder:
        session = Session(options, folder)
        return script.run_to_end(options, session.end, lambda: not options.print or session.read_programs())
