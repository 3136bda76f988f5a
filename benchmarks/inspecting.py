"""Does the inspector pick the faster of a kernel and its improved form?

python benchmarks/inspecting.py                     time them on the GPU, and inspect them
python benchmarks/inspecting.py --record FILE       only time them
python benchmarks/inspecting.py --times FILE        only inspect them, which needs no GPU
"""

import argparse
import json
import statistics
from pathlib import Path

from pairs import PAIRS, Run

import lanewise as lw
from lanewise.inspector import Profile

SIDE = 4096
SAMPLED_BLOCKS = 64
LAUNCHES, ROUNDS = 20, 5


def measure(run: Run) -> float:
    """Seconds for each launch in the best round, from a graph so that the host is no part of it."""
    queue = lw.Queue("cuda")
    arguments = [queue.to_device(argument) for argument in run.arguments]
    queue.submit(run.launcher, *arguments).wait()
    with queue.capture() as graph:
        for _ in range(LAUNCHES):
            queue.submit(run.launcher, *arguments)
    times = []
    for _ in range(ROUNDS):
        timer = lw.Timer()
        with timer(queue):
            graph.replay()
        times.append(timer.device / LAUNCHES)
    return min(times)


def inspect(run: Run, gpu: str) -> Profile:
    with lw.inspect(sample=SAMPLED_BLOCKS, gpu=gpu) as profile:
        run.launcher(*run.arguments)
    return profile


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--record", metavar="FILE", type=Path)
    parser.add_argument("--times", metavar="FILE", type=Path)
    parser.add_argument("--gpu", default="H100", help="the inspector's model")
    options = parser.parse_args()
    if options.times:
        record = json.loads(options.times.read_text())
    else:
        seconds = {name: list(map(measure, make(SIDE))) for name, make in PAIRS.items()}
        record = {"device": lw.Device("cuda").name, "seconds": seconds}
    if options.record:
        options.record.write_text(json.dumps(record, indent=2) + "\n")
        return

    print(f"Microseconds before and after the change, on {record['device']}\n")
    print("| Mistake | Measured | Estimated | First advice |\n|---|---|---|---|")
    right, errors = 0, []
    for name, make in PAIRS.items():
        measured = record["seconds"][name]
        profiles = [inspect(run, options.gpu) for run in make(SIDE)]
        estimated = [profile.seconds for profile in profiles]
        right += (measured[1] < measured[0]) == (estimated[1] < estimated[0])
        errors += [max(one / other, other / one) for one, other in zip(measured, estimated)]
        times = [f"{before * 1e6:,.1f} -> {after * 1e6:,.1f}" for before, after in (measured, estimated)]
        advice = [profile.advice[0].kind if profile.advice else "none" for profile in profiles]
        print(f"| {name} | {' | '.join(times)} | {' -> '.join(advice)} |", flush=True)
    print(f"\nThe faster was picked in {right} of {len(PAIRS)} pairs.")
    print(f"Estimates are off by {statistics.geometric_mean(errors):.2f}x on average, and at most {max(errors):.2f}x.")


if __name__ == "__main__":
    main()
