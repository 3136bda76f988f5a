"""The processes that solve together: one, or those that mpirun started."""

import itertools
import os
from typing import Any

import numpy as np

import lanewise as lw
from lanewise._ranks import launched_rank


class World:
    def __init__(self) -> None:
        self.rank, self.ranks = launched_rank()
        self._communicator: Any = None
        if self.ranks == 1:
            return
        try:
            from mpi4py import MPI
        except (ImportError, RuntimeError) as error:
            raise lw.Error(f"several ranks need mpi4py: {error}\nhelp: pip install 'lanewise[mpi]'") from None
        self._communicator = MPI.COMM_WORLD
        if self._communicator.size != self.ranks:
            raise lw.Error(
                f"{self.ranks} ranks were started, but mpi4py sees {self._communicator.size}\n"
                "help: use the mpirun of the MPI that mpi4py loads"
            )

    def everyones(self, value: Any) -> list[Any]:
        """Each rank's value. It waits for them all."""
        return [value] if self.ranks == 1 else list(self._communicator.allgather(value))

    def choose_device(self, device_filter: str | None) -> lw.Device:
        """The ranks on a machine take turns at its devices, and divide any cores that they share."""
        places = self.everyones((os.uname().nodename, os.sched_getaffinity(0)))
        machine, cores = places[self.rank]
        if (sharing := sum(other == machine and bool(cores & theirs) for other, theirs in places)) > 1:
            os.environ.setdefault("LANEWISE_THREADS", str(max(len(cores) // sharing, 1)))
        device = lw.Device(device_filter)
        named = device_filter or os.environ.get("LANEWISE_DEVICE", "")
        if self.ranks == 1 or any(letter.isdigit() for letter in named):
            return device
        alike = [other for other in lw.devices() if (other.backend, other.name) == (device.backend, device.name)]
        return alike[sum(other == machine for other, _ in places[: self.rank]) % len(alike)]

    def gather(self, queue: lw.Queue, array: lw.Array, edges: list[int]) -> None:
        """Gives every rank all of `array`, of which rank k has `edges[k]` to `edges[k + 1]`."""
        from mpi4py import MPI

        whole = np.empty(array.shape, array.dtype)
        own = slice(*edges[self.rank : self.rank + 2])
        queue.copy(whole[own], array[own]).wait()
        counts = [end - start for start, end in itertools.pairwise(edges)]
        with lw.trace.region("MPI_Allgatherv"):
            self._communicator.Allgatherv(MPI.IN_PLACE, [whole, (counts, edges[:-1])])
        queue.copy(array, whole)

    def abort(self) -> None:
        """Ends every rank, as the others may be waiting for this one."""
        if self.ranks > 1:
            self._communicator.Abort(1)
