"""Running as one of the processes that mpirun started."""

import fcntl
import json
import os
from pathlib import Path

import lanewise as lw

# Open MPI's; then those of MPICH, Intel MPI and Slurm's PMI; then MVAPICH's.
_VARIABLES = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
    ("PMIX_RANK", "SLURM_STEP_NUM_TASKS"),
]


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

    def __init__(self, path: str | os.PathLike[str], *, driver: bool = False) -> None:
        self._path = Path(path).absolute()
        self._rank, self._ranks = launched_rank()
        self._process = os.getpid()
        if self._ranks > 1:
            self._part(self._rank).unlink(missing_ok=True)
            path = self._part(self._rank, ".partial")
        self._recording = lw.trace.record(path, driver=driver)

    def close(self, *, wait: bool = True) -> None:
        self._recording.close(wait=wait)
        if self._ranks == 1 or os.getpid() != self._process:
            return
        self._part(self._rank, ".partial").rename(self._part(self._rank))
        parts = [self._part(rank) for rank in range(self._ranks)]
        if not all(part.exists() for part in parts):
            return
        with self._path.open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # Ranks that end together both get this far.
            if all(part.exists() for part in parts):
                _merge(parts, self._path)
                for part in parts:
                    part.unlink()

    def _part(self, rank: int, ending: str = "") -> Path:
        return self._path.with_name(f"{self._path.name}.rank{rank}{ending}")


def _merge(parts: list[Path], target: Path) -> None:
    """A timeline has its header on the first line and then an event on each, so this needs little memory."""
    origins = []
    for part in parts:
        with part.open(errors="replace") as lines:
            origins.append(json.loads(lines.readline() + "]}")["otherData"]["origin_unix_ns"])
    with target.open("w") as out:
        out.write(f'{{"displayTimeUnit":"ns","otherData":{{"origin_unix_ns":{min(origins)}}},"traceEvents":[')
        separator = "\n"
        for rank, part in enumerate(parts):
            shift = (origins[rank] - min(origins)) / 1000
            with part.open(errors="replace") as lines:
                for event in (json.loads(line.rstrip(",\n")) for line in lines if line.startswith('{"ph"')):
                    event.update(pid=rank + 1, ts=round(event["ts"] + shift, 3))
                    if "id" in event:
                        event["id"] = event["id"] * len(parts) + rank
                    if event["name"] == "process_name":
                        event["args"]["name"] = f"rank {rank}"
                    out.write(separator + json.dumps(event, separators=(",", ":")))
                    separator = ",\n"
        out.write("\n]}\n")
