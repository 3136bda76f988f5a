"""A trace subscriber in Python: how long does each line's work stand in its queue before it starts?"""

import statistics
from collections import defaultdict

import numpy as np

import lanewise as lw
from lanewise import cuda

delays: defaultdict[tuple[int, str], list[int]] = defaultdict(list)


def on_signal(record: lw.trace.Record) -> None:
    delays[record.line, record.name].append(record.metadata["start_ns"] - record.metadata["submit_ns"])


@cuda.jit
def halve(a: np.ndarray) -> None:
    i = cuda.grid(1)
    if i < a.size:
        a[i] /= 2


with lw.trace.subscribe(on_signal, types=["signal"]):
    queue = lw.Queue()
    values = queue.to_device(np.ones(1 << 20))
    for _ in range(20):
        queue.submit(halve[4096, 256], values)
    queue.wait()

for (line, name), times in delays.items():
    print(f"line {line}: {len(times)} x {name}, queued for {statistics.mean(times) / 1e3:.1f} us on average")
