"""What the tests of the trace share."""

import contextlib
import inspect
import json
from collections import Counter, defaultdict

import numpy as np

import lanewise as lw
from lanewise import cuda

PROGRAM = """\
import numpy as np
import lanewise as lw

@lw.kernel
def bump(a):
    a[lw.cuda.grid(1)] += 1

a = lw.cuda.to_device(np.zeros(256))
for _ in range(3):
    bump[8, 32](a)
lw.cuda.synchronize()
"""


@cuda.jit
def bump(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] += 1


@cuda.jit
def assign(target, source):
    target[cuda.grid(1)] = source[cuda.grid(1)]


@cuda.jit
def wait_for(flag):
    # Not an atomic: a GPU's would write the old value back over the host's store.
    for _ in range(100_000):  # Nothing can cancel a GPU's kernel, so it gives up after some seconds.
        cuda.threadfence_system()
        if flag[0]:
            return
        cuda.nanosleep(100_000)


def zeros(queue):
    return queue.to_device(np.zeros(32))


def line():
    return inspect.currentframe().f_back.f_lineno


class Records(list):
    def of(self, kind, name=None):
        return [record for record in self if record.type == kind and name in (None, record.name)]


@contextlib.contextmanager
def collected(*streams):
    records = Records()
    with lw.trace.subscribe(records.append, streams or None):
        yield records


def load_timeline(path):
    """The events of a file, which must keep the rules of the Trace Event Format for the phases that it uses."""
    events = json.loads(path.read_text())["traceEvents"]
    slices, arrows = defaultdict(list), Counter()
    for event in events:
        assert event["ph"] in ("X", "i", "C", "M", "s", "f")
        assert (type(event["name"]), type(event["pid"]), type(event["tid"])) == (str, int, int)
        assert event["ts"] >= 0
        if event["ph"] == "X":
            assert event["dur"] >= 0
            begin = round(event["ts"] * 1000)
            slices[event["tid"]].append((begin, begin + round(event["dur"] * 1000)))
        elif event["ph"] == "C":
            assert all(isinstance(value, int) for value in event["args"].values())
        elif event["ph"] == "M":
            assert event["name"] in ("process_name", "thread_name")
            assert event["args"]["name"]

    for track in slices.values():
        open_ends = []
        for begin, end in sorted(track, key=lambda times: (times[0], -times[1])):
            while open_ends and open_ends[-1] <= begin:
                open_ends.pop()
            assert not open_ends or end <= open_ends[-1], "slices on a track must nest"
            open_ends.append(end)

    beginnings = {(track, begin) for track, times in slices.items() for begin, _ in times}
    for event in events:
        if event["ph"] in "sf":
            assert (event["tid"], round(event["ts"] * 1000)) in beginnings, "an arrow must touch a slice"
            arrows[event["cat"], event["id"]] += 1 if event["ph"] == "s" else -1
    assert not any(arrows.values()), "an arrow needs both ends"
    return events


def named(events, name, phase="X"):
    return [event for event in events if (event["ph"], event["name"]) == (phase, name)]
