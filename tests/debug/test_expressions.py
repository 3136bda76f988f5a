"""In a kernel the debugger's expressions are Python, with the kernel's own types and results."""

import random
import re

import pytest
from gdb_session import LANEWISE_DEBUG, Session
from scenarios import at, gdb, lanes_of, line_of, process

RANDOM_KERNEL = """\
import math
import numpy as np
from numba import cuda
SCALE, HALF = 7, np.float32(0.5)
@cuda.jit
def kernel(a, tile, n, x):
    t = cuda.threadIdx.x
    k, small, u, big = t - 13, np.int8(t * 9), np.uint32(t * 4000), np.int64(t) * 10**17 - 10**18
    f, d, odd, pair = a[t], (t - 9.5) / 3, t % 2 == 1, (t, t * 2.5)
{}
    return
tile = np.arange(-20, 44, dtype=np.int16).reshape(8, 8)
kernel[3, (32, 2)](np.linspace(-9, 9, 32, dtype=np.float32), tile, -7, -0.75)
"""
FORMS = {
    "I": (
        ["t", "k", "small", "u", "big", "n", "3", "-5", "SCALE", "len(a)", "tile.shape[1]", "pair[0]", "cuda.grid(1)"]
        + ["cuda.threadIdx.x", "cuda.blockDim.y", "cuda.laneid"],
        [f"(I {op} I)" for op in "+ - * // % & | ^".split()]
        + ["(I << 3)", "(I >> (t % 5))", "(I ** 2)", "(-I)", "abs(I)", "min(I, I)", "max(I, I, I)", "(I if B else I)"]
        + ["tile[int(I) % 8, -1 - t % 8]", "tile[t % 8][2:][int(I) % 6]", "len(a[t::3])", "int(F)"],
    ),
    "F": (
        ["f", "d", "x", "HALF", "1.5", "1e300", "pair[1]", "math.pi", "a[-1 - t]"],
        [f"(F {op} {other})" for op in "+ - * / // %".split() for other in "FI"]
        + [
            "(I / I)",
            "(F ** 2)",
            "(abs(F) ** F)",
            "abs(F)",
            "min(F, I)",
            "max(F, F)",
            "a[::-1][int(I) % 32]",
            "float(I)",
        ]
        + [f"math.{name}(F)" for name in ("sqrt", "exp", "log", "sin", "tanh", "atan")]
        + ["math.hypot(F, F)", "(F if B else I)"],
    ),
    "B": (
        ["odd", "True", "(t < 20)"],
        ["(I < I <= I)", "(F > I)", "(F == F)", "(I != I)", "(not B)", "(not I)", "(B and B)", "(B or B)"]
        + ["math.isnan(F)", "(I in (3, t))"],
    ),
}


def random_expression(generator, kind, depth):
    leaves, operations = FORMS[kind]
    form = generator.choice(operations if depth else leaves)
    return re.sub(r"\b[IFB]\b", lambda hole: random_expression(generator, hole[0], generator.randrange(depth)), form)


def test_hundreds_of_random_expressions_have_the_type_and_value_that_the_kernel_gives_them(tmp_path):
    generator = random.Random(20)
    groups = [f"({', '.join(random_expression(generator, kind, 3) for kind in 'IFB' * 5)})" for _ in range(20)]
    text = RANDOM_KERNEL.format("\n".join(f"    r{k} = {group}" for k, group in enumerate(groups)))
    (script := tmp_path / "random_expressions.py").write_text(text)
    with Session([*LANEWISE_DEBUG, script]) as session:
        last_line = text.splitlines().index("    return") + 1
        assert "hit Breakpoint" in session(f"break {script.name}:{last_line} if cuda.grid(2) == (64, 1)", "run")
        for k, group in enumerate(groups):
            in_kernel = session(f"print-lanes r{k}").replace("-nan", "nan").splitlines()
            assert len(in_kernel) == 32
            assert session(f"print-lanes {group}").replace("-nan", "nan").splitlines() == in_kernel, group
            assert session(f"whatis {group}") == session(f"whatis r{k}")


def test_print_takes_pythons_operators_and_gdbs_own_spellings(gdb):
    gdb.start("data", f"break {at('data')} if t == 3")
    gdb("set var $seven = 7")
    expected = {
        "-7 // t, -7 % t, -7 / 2, t ** 2": "(-3, 2, -3.5, 9)",
        "0 < -t < 9": "false",
        "not odd or t in (1, 3)": "true",
        "abs(z.imag) + max(pair) + min(small, 2)": "6.5",
        "z * 1j": "(1.5+3j)",
        "strided[1::2]": "float32[2] = {5, 1}",
        "fortran[1:, t - 1]": "int64[3] = {5, 8, 11}",
        "fortran[point.u - 1, -1]": "8",
        "records[1:][0].y": "4.5",
        "cuda.threadIdx": "(x=3, y=0, z=0)",
        "square(t) + factorial(5)": "129",
        "t > 2 && !(t == 4) || false": "true",
        "$_simd_lane * $seven // 2": "10",
        "cube[0, 1, 0]@3": "{2, 3, 4}",
        "sizeof(small)": "1",
        "(char) 65": "65 'A'",
        "None": "None",
    }
    assert {expression: gdb.value(expression) for expression in expected} == expected
    assert gdb("print fortran[2]", "print $[1]").endswith("= 7")
    assert gdb("print/x small, t * 5").endswith("= (0x3, 0xf)")
    assert (gdb("whatis factor / t"), gdb("whatis half * half")) == ("type = float64", "type = float16")


def test_an_array_with_two_axes_is_an_aligned_table_of_limited_size(gdb):
    gdb.start("tiles", f"break {at('copy')}")
    table = ["int32[3, 2] = {", "  {  0,   9},", "  {100, 109},", "  {200, 209}}"]
    assert gdb.value("tile[:, :10:9]").splitlines() == table
    assert gdb.value("-elements 2 -- tile").splitlines()[1:] == ["  {  0,   1...},", "  {100, 101...},", "  ...}"]
    assert len(gdb.value("out").splitlines()) == 1 + 32 + 1


def test_captured_names_have_the_values_that_were_compiled_in(gdb):
    gdb.start("captures", f"break {at('captures')} if on_device[t] + offset == SCALE - 0.5")
    assert lanes_of(stop := gdb("continue")) == "2"
    assert "launched again" in stop
    assert gdb.value("SCALE, offset, TABLE[1], on_device[t:]") == "(3, 0.5, int16[2] = {300, -4}, float64[2] = {2, 3})"
    assert "out of the bounds" in gdb("print astray[0] + 1")


def test_an_expression_that_cannot_be_evaluated_says_why_and_changes_nothing(gdb):
    gdb.start("data", f"break {at('data')}")
    for expression, reason in {
        "strided[t + 4] * 2": "Index 4 is out of bounds for an axis of length 4.",
        "factr + 1": "No symbol \"factr\" in current context.\nhelp: did you mean 'factor'?",
        "cuda.atomic.add(out, 0, 1)": "cannot write to an array",
        "cuda.syncthreads()": "one thread at a time",
        "open(t)": "open",
        "(lambda u: u + nowhere)(t)": 'No symbol "nowhere"',
        "range(t)": "shows only numbers",
        "t +": "syntax error",
    }.items():
        assert reason in gdb(f"print {expression}")
    assert gdb.value("t < 0 and strided[99] > 0, out[0]") == "(false, 0)"
    assert gdb("print-lanes own[t] + 1").splitlines()[3].startswith("lane 3: <error: Index 3")


def test_set_var_converts_as_a_store_does_and_refuses_what_is_no_number(gdb):
    gdb.start("data", f"break {at('data')} if t == 3")
    gdb("set var small = 7 // 2 + 0.9", "set var fortran[t, -1] += 2 ** 3", "set var pair = (9, 1 / 4)", "print z = 2j")
    assert gdb.value("small, fortran[3, 2], pair, z") == "(3, 19, (9, 0.25), (0+2j))"
    assert gdb("set var out.shape[0] = 9") == gdb("set var out.size = 9") == "An array's shape cannot be changed."
    assert gdb("set var out = 1").startswith("Only numbers can be changed")
    assert gdb("set var threadIdx.x = 1") == "A thread's position cannot be changed."


@pytest.mark.parametrize(
    ("condition", "first"),
    [("-i // 50 == -3", 101), ("abs(a[i] - 77.2) < 0.5", 77), ("square(i) > 10**4", 101), ("(char) i == -126", 130)],
)
def test_a_condition_may_divide_and_call(gdb, condition, first):
    gdb.start("branches", f"break {at('store')} if {condition}")
    assert gdb.value("i") == str(first)


@pytest.mark.parametrize(("condition", "reason"), [("i === 3", "syntax error"), ("j == 3", "'j' is not defined")])
def test_a_condition_that_makes_no_sense_keeps_its_breakpoint_and_stops_there(gdb, condition, reason):
    stop = gdb.start("branches", f"break {at('store')} if {condition}")
    assert (reason in stop, line_of(stop)) == (True, "store")
    assert lanes_of(gdb("condition $bpnum i == 70", "continue")) == "6"


def test_stepping_stops_at_a_line_whose_condition_is_false(gdb):
    gdb.start("branches", f"tbreak {at('first')}", f"break {at('guard')} if i < 0")
    assert line_of(gdb("next")) == "guard"


def test_a_display_is_python_and_is_left_out_where_its_names_are_unknown(gdb):
    gdb.start("calls", f"tbreak {at('call')} if i == 37")
    assert gdb("display/x i // 2").endswith(": /x i // 2 = 0x12")
    assert "i // 2" not in gdb("step")
    assert gdb("finish").count("i // 2 = 0x12") == 1
    assert "y  /x i // 2" in gdb("info display")


def test_a_watch_on_an_expression_follows_one_thread_until_its_launch_ends(gdb):
    gdb.start("loops", f"tbreak {at('for')} if i == 35")
    assert gdb("watch total // 1 > 2").startswith("Watchpoint ")
    stop = gdb("continue")
    assert "Old value = false\nNew value = true" in stop
    assert gdb.value("i, j, total") == "(35, 2, 3.5)"
    gdb("continue")
    assert "because its launch has ended" in gdb.start("loops", f"tbreak {at('for')}")


def test_a_watch_takes_python_for_its_element_and_its_condition(gdb):
    gdb.start("rewrites", f"tbreak {at('rewrite')}")
    gdb("watch -l out[61 // 2] if out[30] > 0 and i % 100 == 30")
    assert "Old value = 0\nNew value = 1" in gdb("continue")
    assert gdb.value("i") == "130"
