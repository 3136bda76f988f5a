"""The twins in a suite's workloads.ispc, each at the fastest of ISPC's targets for this processor."""

import ctypes
import functools
import shutil
import subprocess
import tempfile
import timeit
from pathlib import Path

import numpy as np
from contenders import Contender, Prepared, Workload


def targets() -> list[str]:
    flags = Path("/proc/cpuinfo").read_text().split()
    wide = ["avx512skx-i32x8", "avx512skx-i32x16", "avx512skx-i16x32"]
    return wide if "avx512vl" in flags else ["avx2-i32x4", "avx2-i32x8", "avx2-i32x16"]


def build(source: Path, target: str) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        twins, library = Path(folder, "twins.o"), Path(folder, "twins.so")
        subprocess.run(["ispc", "-O2", "--pic", "--woff", f"--target={target}", source, "-o", twins], check=True)
        spread = Path(__file__).with_name("spread.c")
        subprocess.run(["cc", "-O2", "-fopenmp", "-fPIC", "-shared", spread, twins, "-o", library], check=True)
        return ctypes.CDLL(str(library))


def ispc_peer(suite: Path) -> dict[str, Contender]:
    """Nothing if the suite has no such twins, or ISPC is not installed."""
    source = suite / "workloads.ispc"
    if not source.exists() or not shutil.which("ispc"):
        return {}
    libraries = [build(source, target) for target in targets()]

    def prepare(workload: Workload) -> Prepared:
        arrays = [np.array(array) for array in (*workload.inputs, workload.out)]
        addresses = (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
        launches = [
            functools.partial(library.spread, library[workload.name], addresses, len(arrays), workload.n)
            for library in libraries
        ]
        fastest = min(launches, key=lambda launch: min(timeit.repeat(launch, number=1, repeat=4)))
        return Prepared(fastest, lambda: None, lambda: arrays[-1])

    return {"ISPC": prepare}
