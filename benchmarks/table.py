"""Times every suite on the CPU, and rewrites the table in docs/performance.md. It takes about nine minutes.

usage: benchmarks/peers.sh .venv/bin/python benchmarks/table.py
"""

import functools
import os
import re
import statistics
from collections.abc import Callable, Iterable
from pathlib import Path
from unittest import mock

import numpy as np
from compare import FURTHER_SUITES, SUITES, measure
from contenders import Prepared, Workload, opencl_peers, prepare_python, workloads
from ispc import ispc_peer

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
OURS = {
    "tuned": {},
    "first": {"LANEWISE_TUNE": "never"},
    "general": {"LANEWISE_TUNE": "never", "LANEWISE_TAILOR": "never"},
}
# Of the further suites, the table shows only the kernels that fall below one of these.
LEAST_SPEEDS = {"tuned": 0.95, "first": 0.7, "general": 0.7}
SPECIALISTS = ("ISPC", "OpenBLAS")
Combine = Callable[[Iterable[float]], float]


def prepare_with(settings: dict[str, str], workload: Workload) -> Prepared:
    """The settings hold for a copy of the kernel, which its first launch compiles."""
    from lanewise import cuda

    prepared = prepare_python(workload._replace(kernel=cuda.jit(workload.kernel.py_func)))

    def launch() -> None:
        if not unapplied:
            prepared.launch()
            return
        with mock.patch.dict(os.environ, unapplied.pop()):
            prepared.launch()

    unapplied = [settings]
    return prepared._replace(launch=launch)


def prepare_blas(workload: Workload) -> Prepared:
    out = np.empty_like(workload.out)
    return Prepared(lambda: np.matmul(workload.inputs[0], workload.inputs[1], out=out), lambda: None, lambda: out)


def speeds(times: dict[str, float]) -> dict[str, float]:
    peer = min(seconds for who, seconds in times.items() if who not in (*OURS, *SPECIALISTS))
    return {who: peer / times[who] for who in OURS} | {
        who: times[who] / times["tuned"] for who in SPECIALISTS if who in times
    }


def row(name: str, milliseconds: str, ratios: dict[str, float], mark: str = "") -> str:
    cells = [f"{mark}{ratios[who]:.2f}x{mark}" for who in OURS]
    others = ", ".join(f"{mark}{ratios[who]:.2f}x{mark} {who}" for who in SPECIALISTS if who in ratios)
    return f"| {mark}{name}{mark} | {milliseconds} | {' | '.join(cells)} | {others} |"


def summary(name: str, rows: list[dict[str, float]], combine: Combine = statistics.geometric_mean) -> str:
    columns = [who for who in (*OURS, "ISPC") if all(who in ratios for ratios in rows)]
    return row(name, "", {who: combine(ratios[who] for ratios in rows) for who in columns}, "**")


def time_suite(suite: Path) -> dict[str, tuple[str, dict[str, float]]]:
    """Each kernel's row of the table, and its ratios."""
    contenders = {who: functools.partial(prepare_with, settings) for who, settings in OURS.items()}
    contenders |= opencl_peers((suite / "workloads.c").read_text()) | ispc_peer(suite)
    results = {}
    for workload in workloads(suite, "cpu"):
        library = {"OpenBLAS": prepare_blas} if workload.name == "matmul" else {}
        times = measure(workload, contenders | library, batch=1)
        results[workload.name] = row(workload.name, f"{times['tuned'] * 1e3:.2f}", speeds(times)), speeds(times)
        print(results[workload.name][0], flush=True)
    return results


def misses_target(ratios: dict[str, float]) -> bool:
    return any(ratios[who] < least for who, least in LEAST_SPEEDS.items())


def main() -> None:
    os.environ |= {"LANEWISE_DEVICE": "cpu", "LANEWISE_CACHE_DIR": ""}
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    lines = [f"On {len(os.sched_getaffinity(0))} cores of an {processor}:", ""]
    lines += ["| Kernel | ms | Tuned | First launch | Untailored | Tuned, against |", "|---|--:|--:|--:|--:|--:|"]
    everything = []
    for suite in SUITES + FURTHER_SUITES:
        results = time_suite(suite).values()
        lines += [line for line, ratios in results if suite in SUITES or misses_target(ratios)]
        rows = [ratios for _, ratios in results]
        lines.append(summary(f"{suite.name}, geometric mean of {len(rows)}", rows))
        everything += rows
    lines += [summary("All, geometric mean", everything), summary("All, worst", everything, min)]
    print(*lines[-2:], sep="\n")
    before, _, after = re.split(r"<!-- (?:end of )?table\.py -->\n", PAGE.read_text())
    PAGE.write_text(before + "\n".join(["<!-- table.py -->", *lines, "<!-- end of table.py -->\n"]) + after)


if __name__ == "__main__":
    main()
