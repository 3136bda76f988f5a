import re
import shutil
import subprocess
import sys
import threading
import types

import numpy as np
import pytest
from trace_support import PROGRAM, bump, line, load_timeline, named, zeros

import lanewise as lw
from lanewise import cuda

AWKWARD = 'a "step"\\\n\t\u00e9'


@pytest.fixture
def timeline(tmp_path):
    one, two = lw.Queue(), lw.Queue()
    with lw.trace.record(tmp_path / "t.json", driver=True), lw.trace.region(AWKWARD):
        a = zeros(one)
        event = one.submit(bump[1, 32], a)
        thread = threading.Thread(target=two.submit, args=(bump[1, 32], a), kwargs={"depends": [event]})
        thread.start()
        thread.join()
        del a
    return tmp_path / "t.json"


@pytest.fixture
def trace(python):
    return lambda program, *options: python("-m", "lanewise", "trace", *options, "main.py", files={"main.py": program})


def test_a_timeline_has_threads_queues_arrows_and_memory(timeline):
    events = load_timeline(timeline)
    tracks = {event["tid"]: event["args"]["name"] for event in named(events, "thread_name", "M")}
    submissions, runs = named(events, "submit bump"), sorted(named(events, "bump"), key=lambda event: event["ts"])
    assert [tracks[event["tid"]] for event in submissions] == ["host: main thread", "host: thread"]
    assert len({tracks[event["tid"]] for event in runs if tracks[event["tid"]].startswith("queue")}) == 2
    assert len(named(events, "task", "f")) == 3
    assert [event["args"]["bytes"] for event in events if event["ph"] == "C"] == [256, 0]
    assert len(named(events, AWKWARD)) == 1


def test_perfetto_loads_a_timeline_without_errors(timeline, tmp_path):
    processor = shutil.which("trace_processor_shell") or shutil.which("trace_processor")
    if processor is None:
        pytest.skip("Perfetto's trace_processor is not on the PATH")
    (tmp_path / "query.sql").write_text(
        "select (select count(*) from slice where name = 'bump'), (select count(*) from flow),"
        " (select count(*) from stats where severity = 'error' and value > 0);"
    )
    result = subprocess.run([processor, "-q", tmp_path / "query.sql", timeline], capture_output=True, text=True)
    assert result.stdout.split()[-1] == "2,3,0"


def test_a_long_timeline_is_written_as_it_goes_and_loses_nothing(tmp_path):
    a = zeros(lw.Queue())
    with lw.trace.record(tmp_path / "t.json"):
        for _ in range(5000):
            bump[1, 32](a)
        cuda.synchronize()
        assert len(named(load_timeline(tmp_path / "t.json"), "bump")) > 4000
    assert len(named(load_timeline(tmp_path / "t.json"), "bump")) == 5000


def test_the_summary_adds_up_kernels_copies_and_memory():
    with lw.trace.Summary() as summary:
        here, kept = line(), cuda.to_device(np.zeros(32))
        cuda.device_array(1000)
        bump[1, 32](kept)
        bump[1, 32](np.zeros(32))
    totals = summary.totals
    assert totals.kernels["bump"].count == 2
    assert {name: tally.amount for name, tally in totals.unfreed.items()} == {f"test_trace_tools.py:{here}": 256}
    on_cpu = lw.Device().backend == "cpu"
    assert totals.copies["host_to_device"].amount == (256 if on_cpu else 512)
    assert (totals.avoided if on_cpu else totals.hidden)[f"test_trace_tools.py:{here + 3}"].amount == 512
    assert not (totals.hidden if on_cpu else totals.avoided)


def test_the_command_writes_a_timeline_a_graph_a_log_and_a_summary(trace, tmp_path):
    result = trace(PROGRAM, "-o", "t.json", "--graph", "g.dot", "--print")
    assert (result.returncode, result.stderr) == (0, "")
    assert len(named(load_timeline(tmp_path / "t.json"), "bump")) == 3
    assert len(re.findall(r"runtime task_begin #\d+ bump at main.py:10 ", result.stdout)) == 3
    assert re.search(r"^bump +3 ", result.stdout, re.MULTILINE)
    assert re.search(r"Memory never freed +1 +2.0 KiB *\n +main.py:8 ", result.stdout)
    graph = (tmp_path / "g.dot").read_text()
    copy, kernel = (re.search(rf'(n\d+) \[label="{name}', graph)[1] for name in ("copy to device", "bump"))
    assert set(re.findall(r"(\w+) -> (\w+)", graph)) == {(copy, kernel), (kernel, kernel)}


@pytest.mark.parametrize(
    ("ending", "status"),
    [("1 / 0", 1), ("raise SystemExit(7)", 7), ("signal.raise_signal(signal.SIGINT)", -2)],
)
def test_the_timeline_is_whole_however_the_program_ends(trace, tmp_path, ending, status):
    prelude = "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
    result = trace(f"{prelude}{PROGRAM}with lw.trace.region('last'):\n    {ending}\n")
    events = load_timeline(tmp_path / "lanewise-trace.json")
    assert (result.returncode, len(named(events, "bump")), len(named(events, "last"))) == (status, 3, 1)
    assert "Time spent waiting" in result.stdout


@pytest.mark.cpu
def test_ctrl_c_in_an_endless_kernel_leaves_it_and_the_wait_in_the_timeline(trace, tmp_path):
    endless = """
import signal
@lw.kernel
def spin(flag):
    while lw.cuda.atomic.add(flag, 0, 0) == 0:
        pass
spin[1, 1](lw.cuda.to_device(np.zeros(1)))
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.2)
lw.cuda.synchronize()
"""
    result = trace(PROGRAM + endless)
    events = load_timeline(tmp_path / "lanewise-trace.json")
    assert (result.returncode, len(named(events, "spin")), len(named(events, "wait for device"))) == (-2, 1, 2)


@pytest.mark.cpu
def test_a_forked_child_leaves_its_parents_timeline_alone(trace, tmp_path):
    result = trace(PROGRAM + "import os\nif os.fork():\n    os.wait()\nbump[8, 32](a)\n")
    assert len(named(load_timeline(tmp_path / "lanewise-trace.json"), "bump")) == 4
    assert result.stdout.count("Time spent waiting") == 1


@pytest.mark.parametrize(("output", "message"), [("no/t.json", "'no/t.json': No such"), ("main.py", "overwritten")])
def test_a_bad_output_is_refused_before_the_program_runs(trace, tmp_path, output, message):
    result = trace("print('ran')", "-o", output)
    assert (result.returncode, result.stdout, (tmp_path / "main.py").read_text()) == (2, "", "print('ran')")
    assert message in result.stderr


def test_nvtx_ranges_nest_like_the_records(monkeypatch):
    a, calls = zeros(lw.Queue()), []
    bump[1, 32](a)
    stand_in = types.SimpleNamespace(
        push_range=lambda message, domain: calls.append(message), pop_range=lambda domain: calls.append("pop")
    )
    monkeypatch.setitem(sys.modules, "nvtx", stand_in)
    with lw.trace.nvtx(), lw.trace.region("step"):
        bump[1, 32](a)
    assert calls == ["step", "task bump", "pop", "pop"]


def test_nvidias_own_nvtx_package_takes_the_ranges(capsys):
    pytest.importorskip("nvtx")
    with lw.trace.nvtx(), lw.trace.region("step"):
        bump[1, 32](np.zeros(32))
    assert capsys.readouterr().err == ""
