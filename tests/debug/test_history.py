"""Going backwards within a launch."""

import pytest
from gdb_session import LANEWISE_DEBUG, Session
from scenarios import at, gdb, line_of, process


@pytest.mark.parametrize(
    ("scenario", "start", "step"),
    [("calls", "call", "step"), ("loops", "before loop", "next"), ("barriers", "share", "step")],
)
def test_stepping_back_retraces_the_steps_with_their_variables_and_memory(gdb, scenario, start, step):
    def look():
        return gdb("backtrace -full"), gdb("info lanes"), gdb("info args")

    gdb.start(scenario, f"tbreak {at(start)} if cuda.threadIdx.x == 35")
    seen = []
    for _ in range(3):
        seen.append(look())
        gdb(step)
    while seen:
        gdb(f"reverse-{step}")
        assert look() == seen.pop()


def test_reverse_next_passes_over_calls_and_stays_at_the_warps_first_line(gdb):
    gdb.start("calls", f"tbreak {at('after call')} if i == 37")
    assert (line_of(gdb("reverse-next")), gdb.value("i, out[i]")) == ("call", "(37, 0)")
    assert line_of(gdb("next", "reverse-step", "reverse-finish")) == "inner"
    assert "No more reverse-execution history" in gdb("reverse-next 9")
    assert (gdb.value("threadIdx.x"), line_of(gdb("next 3"))) == ("37", "call")


def test_reverse_continue_stops_at_breakpoints_watchpoints_and_then_the_start(gdb):
    gdb.start("rewrites", f"tbreak {at('read back')} if i == 250")
    gdb(f"break {at('maximum')} if i % 128 == 69", "watch -l out[40]")
    stops = [(line_of(gdb("reverse-continue")), gdb.value("i, out[40]")) for _ in range(4)]
    assert stops == [("maximum", "(197, 1)"), ("rewrite", "(140, 0)"), ("maximum", "(69, 0)"), ("rewrite", "(40, -1)")]
    assert "No more reverse-execution history" in gdb("reverse-continue")
    assert gdb.value("cuda.grid(1), out[0]") == "(0, -1)"
    assert "Old value = -1\nNew value = 0" in gdb("continue")


def test_last_write_finds_each_writer_in_turn_even_of_the_same_value(gdb):
    gdb.start("rewrites", f"tbreak {at('read back')} if i == 250")
    assert [(line_of(gdb("last-write out[35]")), gdb.value("i")) for _ in range(3)] == [
        ("rewrite", str(i)) for i in (235, 135, 35)
    ]
    assert gdb("last-write out[35]").startswith("No thread of this launch has written out[35] yet.")
    assert "is a variable" in gdb("last-write i")
    assert "more than one element" in gdb("last-write out")


def test_last_write_passes_over_atomics_that_changed_nothing(gdb):
    gdb.start("rewrites", f"tbreak {at('read back')} if i == 250")
    assert gdb("last-write best[0]").startswith("Old value = 49\nNew value = 50")
    assert gdb.value("i") == "70"


def test_last_write_of_shared_memory_looks_only_at_this_block(gdb):
    gdb.start("barriers", f"tbreak {at('share')} if t == 32 and cuda.blockIdx.x == 1")
    assert gdb("last-write shared[40]").startswith("No thread")
    assert gdb("last-write shared[4]").endswith("[block (1, 0, 0), thread (4, 0, 0), lane 4]")


def test_going_back_crosses_a_grid_barrier(gdb):
    gdb.start("grid_barrier", f"tbreak {at('after grid barrier')} if i == 2")
    assert gdb("last-write out[127 - i]").endswith("[block (1, 0, 0), thread (61, 0, 0), lane 29]")


def test_prints_are_not_repeated_and_results_are_those_of_one_run(gdb):
    said = [gdb.start("rewrites", f"tbreak {at('prints')} if i == 135")]
    said += [gdb(command) for command in ("next", "reverse-next", "reverse-continue", "continue")]
    assert said[1].startswith("thread 135\n")
    assert [line for line in "\n".join(said).splitlines() if line.startswith(("thread ", "out: "))] == [
        *(f"thread {i}" for i in (7, 71, 135, 199)),
        "out: 100 50",
    ]


def test_a_change_is_part_of_the_history_until_an_earlier_one_replaces_what_followed(gdb):
    gdb.start("branches", f"tbreak {at('branch')} if i == 70")
    gdb("set var a[i] = 1000", "next 4", "lane 6", "set var value = 5", "next")
    assert gdb.value("out[70]") == "5"
    gdb("reverse-continue")
    assert gdb.value("a[70], out[70]") == "(70, 0)"
    gdb(f"tbreak {at('first')} if cuda.grid(1) == 128", "continue")
    assert gdb.value("a[70], out[70]") == "(1000, 5)"
    gdb(f"break {at('branch')} if i == 70", "reverse-continue", "set var a[i] += 1", "delete")
    gdb(f"tbreak {at('first')} if cuda.grid(1) == 128", "continue")
    assert gdb.value("out[70]") == "1002"


def test_a_fault_can_be_gone_back_to_and_undone(gdb):
    gdb.start("faults 0")
    gdb(f"tbreak {at('divides')}", "continue")
    assert "AssertionError: not 37" in gdb("reverse-continue")
    gdb("reverse-next 2", "next", "lane 5", "set var kind = 9")
    assert "out: 0.0 2.0 1.0" in gdb("continue")


def test_a_launch_past_the_limit_refuses_to_go_back_and_runs_on(gdb):
    gdb.start("fills", f"break {at('last')}")
    assert gdb("show history-limit").endswith("This one has taken 2.2 MiB.")
    gdb("set history-limit 1", "continue")
    gdb.start("fills")
    assert gdb("reverse-next").startswith("This launch cannot go back: it needs more than the history-limit of 1 MiB.")
    assert gdb.value("i, out[512]") == "(511, 1)"
    gdb("set history-limit 1024")


LOCKED = """\
import numpy as np
from numba import cuda
@cuda.jit
def count(lock, total, last):
    while cuda.atomic.cas(lock, 0, 0, 1) != 0:
        pass
    cuda.threadfence()
    total[0] += 1
    cuda.threadfence()
    cuda.atomic.exch(lock, 0, 0)
    if cuda.threadIdx.x == 35:
        last[0] = cuda.blockIdx.x
total = np.zeros(1)
count[2, 40](np.zeros(1, np.int32), total, np.zeros(2))
print("total:", total[0])
"""


def test_the_checker_hears_a_launch_once_however_often_it_is_played(tmp_path):
    (script := tmp_path / "locked.py").write_text(LOCKED)
    with Session([*LANEWISE_DEBUG, "--check", script]) as session:
        assert session("run").startswith("race: ")
        assert session("last-write last[0]").endswith("[block (0, 0, 0), thread (35, 0, 0), lane 3]")
        assert session("set var total[0] = 0").startswith("The checker has already seen")
        assert session("continue").startswith("race: ")
        assert "`other-access` goes to" in session("last-write last[1]")
        assert session("other-access").endswith("[block (0, 0, 0), thread (35, 0, 0), lane 3]")
        ending = session("continue", "continue")
        assert ("total: 80.0" in ending, ending.count("error[")) == (True, 1)
