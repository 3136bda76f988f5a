"""Compare random kernels with plain Python, at every gang width and in every build.

examples:
  make fuzz                                    seeds 0 to 1999
  make fuzz ARGS="--first 731 --count 1"       one seed; a failing program is shrunk, printed and saved
  make fuzz ARGS="--replay FILE"               a saved program, perhaps edited
"""

import argparse
import math
import os
import sys
from pathlib import Path

from sandbox import Sandbox

from . import reference
from .program import generate
from .running import compare, cpu_targets, quick_targets
from .scope import OPTIONAL_FEATURES
from .shrink import shrink


def parse_options():
    parser = argparse.ArgumentParser(
        prog="random_kernels", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=2000, help="how many seeds")
    parser.add_argument("--device", default="cpu", help="a device filter, such as cpu or cuda")
    parser.add_argument("--quick", action="store_true", help="only the checked build and one fast build for each seed")
    parser.add_argument("--longest", type=int, default=math.inf, metavar="CHARACTERS", help="draft longer ones again")
    parser.add_argument("--show", action="store_true", help="print the programs and run nothing")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="run this program on every target")
    parser.add_argument("--shrink", type=float, default=60, metavar="SECONDS", help="time for each failure; may be 0")
    parser.add_argument("--failures", type=int, default=1, help="stop after this many")
    parser.add_argument("--timeout", type=float, default=20, metavar="SECONDS", help="what counts as a hang")
    parser.add_argument("--save", type=Path, default=Path("build/failures"), metavar="FOLDER")
    return parser.parse_args()


def targets(options, seeds):
    if options.device != "cpu":
        return [{}]
    return [target for seed in seeds for target in (quick_targets if options.quick else cpu_targets)(seed)]


def describe(target):
    return " ".join(f"{name}={value}" for name, value in target.items())


def replay(options, sandbox):
    source = options.replay.read_text()
    expected = reference.run(source)
    failed = False
    for target in targets(options, range(3)):
        failure = sandbox.run(compare, source, expected, target)
        print(describe(target), failure.message if failure else "agrees")
        failed |= failure is not None
    return failed


def report(options, sandbox, seed, source, target, failure):
    print(f"\nseed {seed} {describe(target)}: {failure.message}", flush=True)

    def still_fails(candidate, expected):
        outcome = sandbox.run(compare, candidate, expected, target)
        return outcome is not None and outcome.kind == failure.kind

    if options.shrink:
        source = shrink(source, still_fails, options.shrink)
        failure = sandbox.run(compare, source, reference.run(source), target) or failure
        print(f"{source}\n{failure.message}")
    options.save.mkdir(parents=True, exist_ok=True)
    path = options.save / f"{seed}.py"
    path.write_text(f"# {describe(target)}\n{source}")
    print(f"saved as {path}", flush=True)


def main():
    options = parse_options()
    os.environ.update(LANEWISE_DEVICE=options.device, LANEWISE_CACHE_DIR="")
    sandbox = Sandbox(options.timeout)
    if options.replay:
        return replay(options, sandbox)
    # OpenCL does not promise that a group runs while an earlier one waits for it.
    allowed = set(OPTIONAL_FEATURES) - ({"handshakes"} if "opencl" in options.device else set())
    ran = failed = 0
    for seed in range(options.first, options.first + options.count):
        source, expected = generate(seed, allowed, options.longest)
        if options.show:
            print(source)
            continue
        ran += 1
        for target in targets(options, [seed]):
            if failure := sandbox.run(compare, source, expected, target):
                failed += 1
                report(options, sandbox, seed, source, target, failure)
                break
        if failed >= options.failures:
            break
        if ran % 100 == 0:
            print(f"{ran} programs, {failed} failed", flush=True)
    print(f"{ran - failed} programs agree with plain Python, {failed} do not", file=sys.stderr)
    return failed > 0


if __name__ == "__main__":
    sys.exit(main())
