"""Looking at the warps that are not running."""

import re

from scenarios import at, gdb, line_of, process


def states(gdb):
    return [re.split(r"\s\s+", row[2:])[2:] for row in gdb("info warps").splitlines()[2:]]


def test_info_warps_says_where_each_warp_is_and_what_it_waits_for(gdb):
    gdb.start("barriers", f"break {at('share')} if t == 40", f"break {at('after barrier')} if t == 40")
    waiting = [at("barrier"), "waits at a barrier for warps 1-2"]
    assert states(gdb) == [waiting, [at("share"), "running"], ["-", "not started"]]
    gdb("continue")
    assert states(gdb)[2] == [at("barrier"), "ready, after its wait"]
    gdb.finish()
    gdb.start("grid_barrier", f"break {at('grid barrier')} if i == 32", f"break {at('after grid barrier')} if i == 32")
    assert states(gdb)[0] == [at("grid barrier"), "waits at a grid barrier for the other blocks"]
    gdb("continue")
    assert states(gdb)[0] == ["-", "finished"]


def test_another_warp_has_its_own_variables_and_frames_and_runs_on_unharmed(gdb):
    gdb.start("barriers", f"tbreak {at('after barrier')}")
    assert gdb("warp 2").splitlines()[-1] == "[block (0, 0, 0), thread (64, 0, 0), lane 0]"
    assert re.match(rf"#0 +__main__::exchange \(.*t=64\) at {at('barrier')}\n#1 +__main__::barriers", gdb("backtrace"))
    assert (gdb("focus 70", "up", "print kept // 10 + cuda.grid(1)").endswith("= 140"), gdb.value("t")) == (True, "70")
    assert gdb("info warps").splitlines()[4].startswith("* 2")
    assert line_of(gdb("warp 0")) == "after barrier"
    gdb("warp 1", "set var t = 0")
    gdb(f"break {at('after barrier')} if cuda.threadIdx.x == 32", "continue")
    assert gdb.value("t") == "0"


def test_a_step_in_another_warp_first_runs_to_its_turn(gdb):
    gdb.start("barriers", f"break {at('after barrier')}")
    assert line_of(gdb("focus 70", "next")) == "after barrier"
    assert gdb.value("t") == "70"


def test_a_warp_that_has_finished_keeps_its_variables(gdb):
    gdb.start("branches", f"break {at('store')} if i == 32")
    assert gdb("focus 3").endswith("lane 3, finished]")
    assert gdb.value("i, value") == "(3, 6)"


def test_focus_takes_a_position_and_refuses_one_outside_the_block(gdb):
    gdb.start("tiles", f"break {at('copy')}")
    assert gdb("focus 19, 2").endswith("thread (19, 2, 0), lane 27]")
    assert gdb.value("tile[y, x]") == "219"
    assert gdb("focus 0,3") == "There is no thread (0, 3, 0) in a block of (20, 3, 1)."
    assert gdb("warp 2") == "There is no warp 2: the block has 2, numbered from 0."


def test_print_block_shows_every_thread_and_marks_those_without_a_value(gdb):
    gdb.start("tiles", f"break {at('fill')} if y == 0", f"break {at('copy')}")
    assert gdb("print-block x").splitlines()[2].split() == ["y=1:", *map(str, range(12)), *"-" * 8]
    assert gdb("print-block cuda.threadIdx.y").splitlines()[3].split() == ["y=2:", *"2" * 20]
    gdb("continue")
    heading, *rows = gdb("print-block tile[y, x]").splitlines()
    assert [row.split()[1:] for row in rows] == [[str(100 * y + x) for x in range(20)] for y in range(3)]
    assert {len(row) for row in rows} == {len(heading)}
    *_, last, remark = gdb("print-block/x tile[y + 1, x]").splitlines()
    assert (last.split()[1], remark) == (
        "?",
        "? in thread (0, 2, 0): Index 3 is out of bounds for an axis of length 3.",
    )


def test_stepping_off_the_end_of_a_warp_stays_in_the_kernel_and_goes_on_with_the_next(gdb):
    gdb.start("branches", f"tbreak {at('store')}")
    assert gdb("step").startswith("[block (0, 0, 0), warp 0 has finished")
    assert gdb("backtrace").startswith("#0  __main__::branches")
    assert sorted(gdb("info locals").splitlines()) == ["i = 0", "value = 1"]
    assert (line_of(gdb("step")), gdb.value("threadIdx.x")) == ("first", "32")
    assert "warp 1 has finished" in gdb("finish")
