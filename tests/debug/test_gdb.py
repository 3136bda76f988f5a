"""Breakpoints, stepping, data and lanes, under the real gdb."""

import re

import pytest
from scenarios import LINES, PROGRAM, at, gdb, lanes_of, line_of, process


def test_a_breakpoint_in_a_kernel_that_is_compiled_later_does_not_slide_into_another(gdb):
    stops = gdb.stops("two_kernels", f"break {at('late')} if out[0] == 0 and threadIdx.x == 0")
    assert [line_of(stop) for stop in stops] == ["late"]


def test_a_stop_names_the_lanes_the_function_the_block_and_the_thread(gdb):
    assert re.sub(r"(Thread|Breakpoint) \d+", r"\1 N", gdb.start("branches", f"break {at('first')}")).splitlines() == [
        f"Thread N hit Breakpoint N, with SIMD lanes [0-31], __main__::branches (...) at {at('first')}",
        f"{LINES['first']}\t    i = cuda.grid(1)  # first",
        "[block (0, 0, 0), thread (0, 0, 0), lane 0]",
    ]


@pytest.mark.parametrize(
    ("scenario", "location", "line"),
    [
        ("branches", "branches", "first"),
        ("branches", f"{PROGRAM.name}:branches", "first"),
        ("branches", "__main__::branches", "first"),
        ("branches", f"{PROGRAM.name}:{LINES['first'] - 3}", "first"),
        ("barriers", "barriers", "declares"),
        ("calls", "square", "square"),
        ("calls", "shifted", "inner"),
        ("calls", f"{PROGRAM.name}:shifted", "inner"),
        ("divergent_barrier", "exchange", "share"),
    ],
)
def test_a_function_breakpoint_stops_on_the_first_line_of_the_body(gdb, scenario, location, line):
    assert line_of(gdb.start(scenario, f"break {location}")) == line


def test_a_temporary_breakpoint_stops_once(gdb):
    (stop,) = gdb.stops("branches", f"tbreak {at('taken')}")
    assert re.match(r"Thread \d+ hit Temporary breakpoint \d+, with SIMD lanes \[3 11 19 27\]", stop)


@pytest.mark.parametrize(
    ("scenario", "line", "lanes"),
    [
        ("branches", "guard", ["[0-31]"] * 8),
        ("branches", "store", ["[0-31]"] * 6 + ["[0-7]"]),
        ("branches", "taken", ["[3 11 19 27]"] * 6 + ["3"]),
        ("branches", "never", []),
        ("loops", "for", ["[0-31]"] * 2),
        ("loops", "while", ["[0-31]"] * 8),
        ("barriers", "after barrier", ["[0-31]"] * 12),
        ("divergent_barrier", "even", [f"[{' '.join(map(str, range(0, 32, 2)))}]"] * 3),
        ("divergent_barrier", "divergent exchange", ["[0 2-31]", "[0-31]", "[0-31]"]),
        ("data", "data", ["[0-3]"]),
    ],
)
def test_a_line_stops_once_for_each_warp_that_has_a_lane_there(gdb, scenario, line, lanes):
    assert [lanes_of(stop) for stop in gdb.stops(scenario, f"break {at(line)}")] == lanes


def test_blocks_and_warps_stop_in_order(gdb):
    stops = gdb.stops("branches", f"break {at('first')}")
    expected = [f"[block ({b}, 0, 0), thread ({t}, 0, 0), lane 0]" for b in range(4) for t in (0, 32)]
    assert [stop.splitlines()[-1] for stop in stops] == expected


@pytest.mark.parametrize(
    ("condition", "lanes", "first"),
    [
        ("i == 163", "3", 163),
        ("i > 192 && i % 2 == 0", "[2 4 6]", 194),
        ("i > 192 and not (i & 1)", "[2 4 6]", 194),
        ("threadIdx.x == 37 && blockIdx.x == 1", "5", 101),
        ("a[i] == 70 || value == -1", "6", 70),
        ("(i & 63) == 9 && a[i] > 100", "9", 137),
        ("$_simd_lane == 31 && i > 150", "31", 159),
    ],
)
def test_a_condition_is_tested_in_each_lane_and_the_focus_goes_to_the_first_match(gdb, condition, lanes, first):
    assert lanes_of(gdb.start("branches", f"break {at('store')} if {condition}")) == lanes
    assert (gdb.value("i"), gdb.value("$_simd_lane")) == (str(first), str(first % 32))


def test_a_condition_ignores_inactive_lanes_and_can_be_changed(gdb):
    assert gdb.stops("branches", f"break {at('taken')} if i == 4") == []
    assert [lanes_of(stop) for stop in gdb.stops("branches", "condition $bpnum i == 43")] == ["11"]
    assert len(gdb.stops("branches", "condition $bpnum")) == 7


def test_a_condition_that_fails_stops_and_says_in_which_lane(gdb):
    stop = gdb.start("branches", f"break {at('guard')} if a[i] < 0")
    assert "In lane 8: Index 200 is out of bounds for an axis of length 200." in stop


def test_ignore_counts_and_displays_work_as_usual(gdb):
    gdb.start("branches", f"break {at('store')}", "ignore $bpnum 2")
    assert gdb("display i").endswith(": i = 64")
    assert gdb("continue").endswith(": i = 96")


@pytest.mark.parametrize("silent", ["", "silent\n"])
def test_a_breakpoints_commands_see_the_lane_that_matched(gdb, tmp_path, silent):
    script = tmp_path / "commands.gdb"
    script.write_text(f"break {at('store')} if i % 64 == 5\ncommands\n{silent}print i // 1\ncontinue\nend\n")
    output = gdb.start("branches", f"source {script}")
    assert re.findall(r"^\$\d+ = (\d+)$", output, re.MULTILINE) == ["5", "69", "133", "197"]
    assert output.count("hit Breakpoint") == output.count("with SIMD lane 5, ") == (0 if silent else 4)


def test_next_shows_both_arms_of_a_branch_with_their_lanes(gdb):
    gdb.start("branches", f"break {at('branch')}")
    taken, other = gdb("next"), gdb("next")
    assert (line_of(taken), lanes_of(taken)) == ("taken", "[3 11 19 27]")
    assert (line_of(other), lanes_of(other)) == ("other", "[0-2 4-10 12-18 20-26 28-31]")
    assert line_of(gdb("lane 7", "next 2")) == "store"
    assert gdb.value("$_simd_lane") == "7"
    assert gdb("next").startswith("[block (0, 0, 0), warp 0 has finished")


def test_step_enters_functions_and_finish_gives_the_result_of_the_lane_in_focus(gdb):
    gdb.start("calls", f"tbreak {at('call')} if i == 37")
    assert [line_of(gdb("step")) for _ in range(3)] == ["inner", "square", "square returns"]
    assert re.search(r"Value returned is \$\d+ = 1369$", gdb("finish"))
    assert re.search(r"Value returned is \$\d+ = 1469$", gdb("finish"))
    assert line_of(gdb("next")) == "after call"


def test_next_passes_over_a_call_and_stepi_over_one_instruction(gdb):
    gdb.start("calls", f"tbreak {at('call')}")
    before = gdb.value("(long) $pc")
    assert line_of(gdb("stepi")) == "call"
    assert 0 < int(gdb.value(f"(long) $pc - {before}")) <= 15
    assert line_of(gdb("next")) == "after call"


def test_stepping_goes_round_a_loop_and_until_leaves_it(gdb):
    gdb.start("loops", f"tbreak {at('for')}")
    assert [line_of(gdb("next")) for _ in range(4)] == ["body", "for", "body", "for"]
    assert line_of(gdb("until")) == "after loop"
    assert line_of(gdb(f"until {LINES['end of loops']}")) == "end of loops"


@pytest.mark.parametrize("command", ["next", "step"])
@pytest.mark.parametrize(
    ("scenario", "before", "after"),
    [
        ("barriers", "barrier", "after barrier"),
        ("grid_barrier", "grid barrier", "after grid barrier"),
    ],
)
def test_stepping_stays_with_the_warp_across_a_barrier(gdb, command, scenario, before, after):
    gdb.start(scenario, f"break {at(before)} if threadIdx.x >= 40")
    gdb(f"break {at(after)} if threadIdx.x < 32")
    assert line_of(gdb(command)) == after
    assert (gdb.value("threadIdx.x"), gdb.value("blockIdx.x")) == ("40", "0")


def test_stepping_over_a_barrier_in_a_branch_first_brings_the_other_lanes_to_theirs(gdb):
    gdb.start("divergent_barrier", f"break {at('even barrier')} if t == 40")
    assert lanes_of(gdb("next")).startswith("[1 3 5 ")
    assert (line_of(gdb("next")), gdb.value("t")) == ("even", "32")


def test_the_other_warps_have_run_and_the_callers_variables_remain_after_a_barrier(gdb):
    gdb.start("barriers", f"break {at('barrier')} if t == 2")
    assert gdb.value("shared[93]") == "0"
    gdb("next 2", "up")
    assert (gdb.value("shared[93]"), gdb.value("kept")) == ("93", "20")


@pytest.mark.parametrize(
    ("scenario", "frames"),
    [
        ("calls", [("square", "square"), ("shifted", "inner"), ("calls", "call")]),
        ("calls", [("factorial", "base"), ("factorial", "recursion"), ("calls", "after call")]),
        ("divergent_barrier", [("exchange", "after barrier"), ("divergent_barrier", "divergent exchange")]),
    ],
)
def test_a_backtrace_has_python_names_and_lines_and_goes_on_through_the_host(gdb, scenario, frames):
    gdb.start(scenario, f"break {at(frames[0][1])} if threadIdx.x == 2")
    *shown, launch, module = re.findall(r"^#\d+ +(\S+) \(.*\) at (\S+)$", gdb("backtrace"), re.MULTILINE)
    assert shown == [(f"__main__::{function}", at(place)) for function, place in frames]
    launching = PROGRAM.read_text().splitlines()[int(launch[1].removeprefix(f"{PROGRAM.name}:")) - 1]
    assert launch[0] == f"run_{scenario}"
    assert launching.strip().startswith(f"{scenario}[")
    assert module == ("<module>", at("runs"))


def test_up_goes_through_the_hosts_frames_and_no_further(gdb):
    gdb.start("branches", f"break {at('first')}")
    assert gdb("up").splitlines()[1].endswith("np.zeros(200, np.float32))")
    assert gdb("up").startswith(f"#2  <module> () at {at('runs')}")
    assert gdb("up") == "Initial frame selected; you can't go up."
    assert line_of(gdb("down 2")) == "first"


def test_locals_are_pythons_own_and_last_to_the_end(gdb):
    gdb.start("loops", f"break {at('end of loops')} if i == 35")
    assert sorted(gdb("info locals").splitlines()) == ["i = 35", "j = 11", "n = 0", "total = 3.5"]
    assert gdb("info args").startswith("a = float64[3] = {0.5, 1, 2}\nout = float64[64] = {")
    assert "__main__::loops(float64[::1], float64[::1]);" in gdb("info functions __main__::loops")


def test_a_name_has_the_type_and_value_that_it_was_last_given(gdb):
    gdb.start("loops", f"break {at('before loop')}", f"break {at('after loop')}")
    assert gdb("whatis total") == "type = int64"
    gdb("continue", "lane 2")
    assert (gdb("whatis total"), gdb.value("total"), gdb.value("j")) == ("type = float64", "1.5", "1")


def test_every_kind_of_value_is_shown_for_the_lane_in_focus(gdb):
    gdb.start("data", f"break {at('data')} if t == 3")
    expected = {
        "small": "3",
        "half": "0.5",
        "z": "(3-1.5j)",
        "pair": "(3, 2.5)",
        "pair[-1]": "2.5",
        "point": "(u=3, v=7)",
        "odd": "true",
        "row": "int64[3] = {9, 10, 11}",
        "strided": "float32[4] = {7, 5, 3, 1}",
        "strided[-1] + strided[t - 1]": "4",
        "either": "float32[4] = {7, 5, 3, 1}",
        "own": "float32[3] = {3, 0, 1}",
        "record.y": "4.5",
        "records[0].x": "1",
        "fortran.shape": "(4, 3)",
        "fortran.size + fortran.shape[1]": "15",
        "fortran[2]": "int64[3] = {6, 7, 8}",
        "fortran[t][1]": "10",
        "cube": "int64[2, 2, 2] = {{{0, 1}, {2, 3}}, {{4, 5}, {6, 7}}}",
        "blockDim": "{x = 4, y = 1, z = 1}",
    }
    assert {expression: gdb.value(expression) for expression in expected} == expected
    assert gdb("lane 2", "output either") == "float32[3] = {5, 3, 1}"
    types = {"factor": "float32", "t": "int32", "strided[0]": "float32", "odd": "bool", "cube": "int64[:, :, ::1]"}
    assert {name: gdb(f"whatis {name}").removeprefix("type = ") for name in types} == types
    assert gdb("ptype factor") == "type = float32"


def test_an_index_with_commas_gives_the_element_or_an_error(gdb):
    assert lanes_of(gdb.start("data", f"break {at('data')} if fortran[t, 1] == 7")) == "2"
    assert (gdb.value("fortran[1, 2]"), gdb.value("cube[1, 0, 1]")) == ("5", "5")
    assert gdb("p/x fortran[3, fortran[0, 2]]").endswith("= 0xb")
    assert gdb("print-lanes fortran[t, 0]").splitlines()[3] == "lane 3: 9"
    assert gdb("output fortran[1, 2]").startswith("<error: index every axis")
    assert gdb("display cube[1, 0, 1]").endswith(": cube[1, 0, 1] = 5")
    assert "has 1 dimension, but 2 indices" in gdb("print strided[1, 2]")
    assert gdb("print fortran[1, 3]") == "Index 3 is out of bounds for an axis of length 3."
    assert gdb("print strided[factor]") == "An index must be an integer, not float32."


def test_set_var_changes_one_lanes_locals_arguments_and_elements(gdb):
    gdb.start("data", f"break {at('data')}")
    gdb("lane 1", "set var factor = 100", "lane 2", "set var z.real = 10", "set var odd = True")
    gdb("lane 3", "set var pair[1] = 20", "set var own[2] = 300")
    assert "out: 3.5 104.5 14.5 324.0" in gdb.finish()


def test_set_var_steers_a_branch(gdb):
    gdb.start("branches", f"tbreak {at('branch')}")
    assert lanes_of(gdb("set var i = 163", "next")) == "[0 3 11 19 27]"


def test_info_lanes_tells_active_from_inactive_and_finished(gdb):
    gdb.start("branches", f"break {at('taken')} if i == 195")
    rows = gdb("info lanes").splitlines()
    assert rows[0] == "Lanes of block (3, 0, 0), warp 0:"
    assert rows[4:6] == ["  2     inactive  (2, 0, 0)", "* 3     active    (3, 0, 0)"]
    assert rows[10:] == [f"  {lane:<4}  finished  ({lane}, 0, 0)" for lane in range(8, 32)]


def test_lane_commands_visit_lanes_and_bring_the_focus_back(gdb):
    gdb.start("branches", f"break {at('taken')} if i == 43")
    assert gdb("print-lanes a[i] * 2").splitlines() == ["lane 3: 70", "lane 11: 86", "lane 19: 102", "lane 27: 118"]
    assert gdb("print-lanes /x i").splitlines()[0] == "lane 3: 0x23"
    assert re.findall(r"= (\d+)", gdb("lane apply 3-5 9 print i")) == ["35", "36", "37", "41"]
    assert re.findall(r"= (\d+)", gdb("lane apply all print $_simd_lane")) == ["3", "11", "19", "27"]
    assert gdb("lane apply 3 print nonsense").endswith('No symbol "nonsense" in current context.')
    assert gdb("lane") == "[block (0, 0, 0), thread (43, 0, 0), lane 11]"
    assert gdb("lane 4") == "[block (0, 0, 0), thread (36, 0, 0), lane 4, inactive]"


def test_lane_commands_explain_bad_input(gdb):
    assert gdb("info lanes") == "The selected thread is not in a kernel."
    gdb.start("data", f"break {at('data')}")
    assert gdb("lane 4") == "There is no lane 4: this warp has SIMD lanes [0-3]."
    assert gdb("lane apply 3-1 print t") == "The range 3-1 is inverted."
    assert gdb("lane apply print t").startswith("Expected lanes and a command")
    assert gdb("print-lanes").startswith("Expected an expression")
    assert gdb("print-lanes nonsense") == 'No symbol "nonsense" in current context.'


@pytest.mark.parametrize(
    ("place", "line", "writers"), [("out[163]", "scatter", [92]), ("counter[0]", "atomic", [4, 9])]
)
def test_a_watchpoint_stops_with_the_focus_on_the_lane_that_wrote(gdb, place, line, writers):
    gdb.start("scatters", "tbreak scatters")
    gdb(f"watch -l {place}")
    for writer in writers:
        stop = gdb("continue")
        assert (line_of(stop), lanes_of(stop), gdb.value("i")) == (line, str(writer % 32), str(writer))


@pytest.mark.parametrize(
    ("kind", "message", "line", "lanes", "thread"),
    [
        (0, "AssertionError: not 37", "assert", "5", 37),
        (1, "ValueError: too large", "raise", "[30-31]", 62),
        (2, "a store out of the bounds of `out` was dropped", "stray", "[29-31]", 61),
        (3, "hit breakpoint()", "breakpoint", "8", 40),
        ("4 debug", "ZeroDivisionError", "divides", "1", 1),
    ],
)
def test_a_fault_stops_at_its_line_and_lane(gdb, kind, message, line, lanes, thread):
    stop = gdb.start(f"faults {kind}")
    assert message in stop
    assert (line_of(stop), lanes_of(stop), gdb.value("i")) == (line, lanes, str(thread))


def test_debugging_changes_no_result(gdb):
    assert "out: 0.0 2.0 1.0" in gdb.start("faults 4")
    gdb.start("faults 0")
    assert "raised AssertionError" in gdb.finish()
