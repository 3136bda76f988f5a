"""Feed lanewise bad input. Anything but a result, an lw.Error or the kernel's own exception is a bug.

examples:
  make fuzz-inputs                                          a minute for each target
  make fuzz-inputs ARGS="kernels --first 50000 --seconds 3600"
  make fuzz-inputs ARGS="kernels --first 731 --count 1"     one seed again
"""

import argparse
import collections
import os
import sys
import time

from sandbox import Sandbox

from .targets import TARGETS, case, outcome


def main():
    parser = argparse.ArgumentParser(
        prog="fuzzing", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=10**9, help="the most seeds for each target")
    parser.add_argument("--seconds", type=float, default=60, help="the most time for each target")
    parser.add_argument("--timeout", type=float, default=30, metavar="SECONDS", help="what counts as a hang")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {unknown.pop()!r}")
    os.environ.update(LANEWISE_DEVICE="cpu", LANEWISE_CACHE_DIR="")
    sandbox, has_failed = Sandbox(options.timeout), False
    for target in options.targets or TARGETS:
        counts, end = collections.Counter(), time.monotonic() + options.seconds
        for seed in range(options.first, options.first + options.count):
            result = sandbox.run(outcome, target, seed)
            if result not in ("accepted", "refused"):
                print(f"\n{target}, seed {seed}:\n{case(target, seed)[0][:3000]}\n{result}", flush=True)
                result, has_failed = "bugs", True
            counts[result] += 1
            if time.monotonic() > end:
                break
        print(
            f"{target}: " + ", ".join(f"{counts[kind]} {kind}" for kind in ("accepted", "refused", "bugs")), flush=True
        )
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
