"""Time how long lanewise-nvcc takes to build a CUDA C++ program, beside NVIDIA's nvcc in the same run.

examples:
  make bench-nvcc
  make bench-nvcc ARGS="--runs 9 app.cu"
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def build(compiler: str, source: Path, output: Path) -> tuple[float, float]:
    """The seconds on the clock, and those of all processors."""

    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began, before = time.perf_counter(), used()
    subprocess.run([compiler, "-O2", "-w", "-arch=sm_90", source, "-o", output], check=True)
    return time.perf_counter() - began, used() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", nargs="*", type=Path, default=[Path(__file__).with_name("typical.cu")])
    parser.add_argument("--runs", type=int, default=5, help="the best of these counts")
    parser.add_argument("--nvcc", default=shutil.which("nvcc"), help="NVIDIA's compiler")
    options = parser.parse_args()
    if options.nvcc is None:
        parser.error("there is no nvcc on the PATH to compare with; name one with --nvcc")
    compilers = (str(Path(sys.executable).with_name("lanewise-nvcc")), options.nvcc)

    print(f"{'program':24}{'lines':>6}{'lanewise':>10}{'nvcc':>8}{'speed-up':>10}{'in CPU time':>13}")
    with tempfile.TemporaryDirectory() as folder:
        for source in options.sources:
            runs = [[build(each, source, Path(folder, "app")) for each in compilers] for _ in range(options.runs)]
            (ours, our_cpu), (theirs, their_cpu) = (map(min, zip(*times)) for times in zip(*runs))
            lines = len(source.read_bytes().splitlines())
            ratios = f"{theirs / ours:9.2f}x{their_cpu / our_cpu:12.2f}x"
            print(f"{source.name:24}{lines:6}{ours:8.2f} s{theirs:6.2f} s{ratios}")


if __name__ == "__main__":
    main()
