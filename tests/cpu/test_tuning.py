"""The tuner times other schedules on a program's own launches. Each test is a process, with a cache of its own."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.cpu

PRELUDE = """
import os, sys, time
import numpy as np
import lanewise as lw
from lanewise import cuda

@cuda.jit
def count(table, picks, out):
    i = cuda.grid(1)
    out[i] += table[picks[i]]

@cuda.jit
def count_in_floats(table, picks, out):
    i = cuda.grid(1)
    cuda.atomic.add(out, i, table[picks[i]])

N = 1 << 19
table = np.arange(5000, dtype=np.float32) % 3
picks = np.random.default_rng(0).integers(0, 5000, N, np.int32)
arrays = [cuda.to_device(array) for array in (table, picks, np.zeros(N, np.float32))]
launches, trials, stages = 0, [], []

def hear(record):
    if record.type == "schedule_trial":
        trials.append(record.metadata)
    elif record.type == "stage_begin":
        stages.append(record.metadata["stage"])

def launch_until(is_done, seconds=60, kernel=count):
    global launches
    deadline = time.monotonic() + seconds
    while not is_done() and time.monotonic() < deadline:
        kernel[N // 128, 128](*arrays)
        cuda.synchronize()
        launches += 1
    assert np.array_equal(arrays[-1].copy_to_host(), launches * table[picks])

subscription = lw.trace.subscribe(hear, streams=["compile"])
"""


@pytest.fixture
def run(tmp_path):
    def run(program, **settings):
        script = tmp_path / "program.py"
        script.write_text(PRELUDE + program)
        unset = dict.fromkeys(
            ["LANEWISE_TUNE", "LANEWISE_GANG_WIDTH", "LANEWISE_SCHEDULE", "LANEWISE_VERIFY_PASSES"], ""
        )
        environment = os.environ | unset | {"LANEWISE_CACHE_DIR": str(tmp_path / "cache")} | settings
        result = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True, timeout=200)
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()

    return run


def test_no_launch_runs_twice_and_a_later_process_goes_on_with_the_next_rival(run):
    program = "launch_until(lambda: trials); print(trials[0]['rival']); print(*trials[0])"
    first, second = run(program), run(program)
    assert first[0].startswith("width=")
    assert first[1] == "schedule rival rival_ns best_ns"
    assert first[0] != second[0]


def test_a_short_program_pays_nothing(run):
    assert run("launch_until(lambda: launches == 3); time.sleep(0.2); print('tune' in stages)") == ["False"]


@pytest.mark.parametrize(
    ("kernel", "settings"),
    [("count", {"LANEWISE_TUNE": "never"}), ("count", {"LANEWISE_SCHEDULE": "width=8"}), ("count_in_floats", {})],
)
def test_nothing_is_tuned_if_it_is_turned_off_or_pinned_or_the_order_of_threads_shows(run, kernel, settings):
    program = f"launch_until(lambda: stages); launch_until(lambda: False, 0.4, {kernel}); print(stages.count('tune'))"
    assert run(program, **settings) == ["0"]


def test_a_program_may_fork_and_end_while_a_rival_is_compiled(run):
    program = """
launch_until(lambda: "tune" in stages)
if os.fork() == 0:
    subscription = lw.trace.subscribe(hear, streams=["compile"])
    launch_until(lambda: trials, 20)
    print("child", len(trials) > 0, flush=True)
    sys.exit()
print("status", os.wait()[1])
seen = stages.count("tune")
launch_until(lambda: stages.count("tune") > seen, 5)
"""
    assert run(program) == ["child True", "status 0"]
