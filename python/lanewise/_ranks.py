"""Running as one of the processes that mpirun started."""

import contextlib
import fcntl
import json
import os
from pathlib import Path
from typing import BinaryIO

import lanewise as lw
from lanewise._outputs import TIMELINE, Output

# Open MPI's; then those of MPICH, Intel MPI and Slurm's PMI; then MVAPICH's.
_VARIABLES = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
    ("PMIX_RANK", "SLURM_STEP_NUM_TASKS"),
]
_ENDINGS = _RUNNING, _DONE, _FAILED = ".running", "", ".failed"


def launched_rank() -> tuple[int, int]:
    """This process's rank and the number of ranks, without starting MPI."""
    for names in _VARIABLES:
        rank, ranks = (os.environ.get(name, "") for name in names)
        if rank.isdecimal() and ranks.isdecimal() and int(rank) < int(ranks):
            return int(rank), int(ranks)
    return 0, 1


class SharedTimeline:
    """A timeline with a process for each rank. Each records a file of its own, and the last to end merges them.

    That needs no MPI call, so the program may use MPI as it likes, or fail.
    """

    def __init__(self, output: Output, *, driver: bool = False) -> None:
        self._output = output
        self._rank, self._ranks = launched_rank()
        self._process = os.getpid()
        if self._ranks == 1:
            self._recording = lw.trace.record(output.path, driver=driver)
            return
        if output.is_stream:
            raise lw.Error("the timeline of several ranks needs an ordinary file")
        for ending in _ENDINGS:
            # Those of an earlier run go, unless they only have the name.
            Output(self._part(self._rank, ending), TIMELINE).path.unlink(missing_ok=True)
        self._recording = lw.trace.record(self._part(self._rank, _RUNNING), driver=driver)

    def close(self, *, wait: bool = True, is_complete: bool = True) -> Path:
        """Returns where the timeline is, as far as this rank knows."""
        self._recording.close(wait=wait, is_complete=is_complete)
        if self._ranks == 1:
            return self._recording.path
        if os.getpid() == self._process:
            self._part(self._rank, _RUNNING).rename(self._part(self._rank, _DONE if is_complete else _FAILED))
        if parts := self._ended_parts():
            # Ranks that end together both get this far, and the first takes the parts away.
            with contextlib.suppress(FileNotFoundError), parts[0].open("r+b") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if parts[0].exists():
                    have_all_succeeded = not any(part.name.endswith(_FAILED) for part in parts)
                    place = self._output.fill(lambda file: _merge(parts, file), is_complete=have_all_succeeded)
                    for part in parts:
                        part.unlink()
                    return place
        return self._output.path

    def _part(self, rank: int, ending: str) -> Path:
        return self._output.path.with_name(f"{self._output.path.name}.rank{rank}{ending}")

    def _ended_parts(self) -> list[Path]:
        """Empty unless every rank has ended."""
        names = (self._part(rank, ending) for rank in range(self._ranks) for ending in (_DONE, _FAILED))
        parts = [part for part in names if part.exists()]
        return parts if len(parts) == self._ranks else []


def _merge(parts: list[Path], out: BinaryIO) -> None:
    """A timeline has its header on the first line and then an event on each, so this needs little memory."""
    origins = []
    for part in parts:
        with part.open(errors="replace") as lines:
            origins.append(json.loads(lines.readline() + "]}")["otherData"]["origin_unix_ns"])
    out.write(b'{"displayTimeUnit":"ns","otherData":{"origin_unix_ns":%d},"traceEvents":[' % min(origins))
    separator = b"\n"
    for rank, part in enumerate(parts):
        shift = (origins[rank] - min(origins)) / 1000
        with part.open(errors="replace") as lines:
            for event in (json.loads(line.rstrip(",\n")) for line in lines if line.startswith('{"ph"')):
                event.update(pid=rank + 1, ts=round(event["ts"] + shift, 3))
                if "id" in event:
                    event["id"] = event["id"] * len(parts) + rank
                if event["name"] == "process_name":
                    event["args"]["name"] = f"rank {rank}"
                out.write(separator + json.dumps(event, separators=(",", ":")).encode())
                separator = b",\n"
    out.write(b"\n]}\n")
