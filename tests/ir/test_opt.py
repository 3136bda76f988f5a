"""What lanewise-opt reads, and what its parser and the verifier refuse."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda


def opt(text, *options):
    command = [Path(sys.executable).with_name("lanewise-opt"), *options, "-"]
    result = subprocess.run(command, input=text if isinstance(text, bytes) else text.encode(), capture_output=True)
    return result.returncode, (result.stdout + result.stderr).decode()


def kernel(*lines):
    return "global a@0: int32\nkernel k#0(a@0, n%0: int64, x%1: float32):\n" + "".join(f"  {each}\n" for each in lines)


def test_a_kernels_ir_is_read_back_whole_and_takes_passes():
    table = np.array([1.5, np.nan])

    @cuda.jit(debug=True)
    def größe(a):
        """Says "hello"."""
        print("a\tb", table[cuda.grid(1)])
        a[0] = 1

    text = größe.source("ir", np.zeros(2))
    assert opt(text, "--front-end") == (0, text)
    status, lowered = opt(text, "--passes", "lower-indexing,simplify")
    assert (status, "element(" in text, "element(" in lowered) == (0, True, False)


@pytest.mark.parametrize("sample", ["saved/version1.lwk", "saved/stored/kernels.lwk"])
def test_the_ir_of_each_saved_kernel_is_read_back_whole(sample):
    for loaded in lw.load_kernels(Path(__file__).parents[1] / sample).values():
        for overload in loaded._overloads():
            assert opt(overload.source("ir"), "--front-end") == (0, overload.source("ir"))


@pytest.mark.parametrize("name", opt("", "--list")[1].split())
def test_each_pass_takes_what_the_front_end_gives(name):
    def clear(row):
        for i in range(cuda.grid(1), row.size, cuda.gridsize(1)):
            row[i] = row[i - 1]

    @cuda.jit
    def rows(a, b):
        chosen = a if cuda.laneid else b
        for k in range(2):
            clear(chosen[k])
            if chosen[k, cuda.laneid] > 0:
                cuda.syncthreads()

    status, output = opt(rows.source("ir", np.zeros((2, 2)), np.zeros((2, 2))), "--passes", name)
    assert (status, "kernel rows#0(" in output) == (0, True), output


def test_a_file_from_another_editor_reads_the_same():
    text = kernel("if true:  // why not", "  store(a@0, n%0, 1:int32)")
    untidy = "\ufeff" + text.replace("  ", "\t").replace("\n", " \r\n\r\n").rstrip()
    assert opt(untidy) == opt(text)
    assert opt(text)[0] == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("y%2: int64 = add(n%0, x%1)", "add(int64, float32) does not fit its signature, (T, T) -> T; T: int|float"),
        ("y%2: int64 = sqrt(n%0)", "sqrt(int64) does not fit its signature"),
        ("y%2: int64 = element(0, 1)", "element(int64, int64) does not fit its signature"),
        ("y%2: int64 = convert.buffer(n%0)", "convert(int64) -> buffer does not fit its signature"),
        ("atomic_inc(a@0, 0, 1:int32)", "T: uint32|uint64"),
        ("y%2: int64 = cube(n%0)", "unknown operation"),
        ("y%2: int64 = m%0", "unknown variable"),
        ("store(b@1, 0, 0)", "unknown buffer"),
        ("n%0: int32 = 0:int32", "%0 was declared otherwise"),
        ("y%2: int8 = 128:int8", "this does not fit int8"),
        ("y%99999999999: int64 = 0", "this number is out of range"),
        ("y%2: int64 = add(1, syncthreads())", "syncthreads is a statement"),
        ("add(1, 2)", "expected a statement"),
        ("store(a@0, 0, 0, site=0, volatile)", "unknown attribute"),
        ('inlined "f:', "a string does not end"),
        ("if true", "expected ':'"),
        pytest.param("y%2: int64 = " + "neg(" * 50_000, "nested more than 20000 deep", id="deep"),
    ],
)
def test_bad_text_is_refused_at_its_line(line, message):
    status, output = opt(kernel(line))
    assert (status, message in output, "--> -:3 " in output) == (1, True, True), output


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        (["y%2: int32 = n%0"], "another type is assigned to y%2"),
        (["y%2: int32 = bitcast.int32(n%0)"], "bitcast changes a size"),
        (["y%2: int64 = atomic_add(a@0, 0, 1:int32)"], "-> int64 does not fit its signature"),
        (["y%2: int64 = syncthreads()"], "-> int64 does not fit its signature"),
        (["store(a@0, 0, 0, unit=3)"], "store has a unit of 3 bytes"),
        (["store(a@0, 0, 0, site=1)"], "store names an unknown site"),
        (["print(n%0)"], "the text of a print does not fit its values"),
        (["if n%0:"], "a condition is not a bool"),
        (["break"], "a break is outside any loop"),
        (["while true:", '  inlined "f":', "    continue"], "a continue is outside any loop"),
        (["return outward=1"], "a return leaves more scopes than there are"),
        (["return 1"], "wrong values are returned"),
        (["f#1()"], "unknown callee"),
        (["for i%2: int64 = range(0, n%0, 1):", "  n%0: int64 = 0"], "a loop assigns its counter or bounds"),
    ],
)
def test_the_verifier_names_the_rule_that_is_broken(lines, problem):
    status, output = opt(kernel(*lines))
    assert (status, "invalid IR in k: " in output, problem in output) == (1, True, True), output


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("regroup()", "only a pass makes such a regroup"),
        ("line()", "only a debuggable kernel has a line"),
        ('inlined "f":', "a function is already inlined"),
        ("store(s@0, 0:int32, 0)", "an access is already lowered"),
    ],
)
def test_a_front_end_may_not_write_what_only_passes_make(line, problem):
    text = f"shared s@0: int64 bytes=8\nkernel k#0():\n  {line}\nsite 0\nsource 0\n"
    assert opt(text)[0] == 0
    status, output = opt(text, "--front-end")
    assert (status, problem in output) == (1, True), output


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", [], "expected a kernel"),
        (kernel().encode("utf-16"), [], "UTF-8"),
        (kernel(), ["--passes", "simplify,polish"], "there is no pass 'polish'"),
        (kernel(), ["--block", "0"], "'0' is not one to three sizes"),
        (kernel(), ["--input", "3,0,1"], "--input takes the number of one of the kernel's inputs"),
    ],
)
def test_a_bad_request_gets_an_error(text, options, message):
    status, output = opt(text, *options)
    assert (status, message in output) == (1, True), output
