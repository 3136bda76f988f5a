"""Within the limits of docs/limits.md a kernel runs, and past them it gets an error."""

import re
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda

from .support import run

ROOT = Path(__file__).parents[2]


def kernel(*lines, above=()):
    return "\n".join(
        ["import numpy as np", "from lanewise import cuda", *above, "def k(out):", *(f" {each}" for each in lines), ""]
    )


def elifs(count, last="pass"):
    return [f"{'elif' if k else 'if'} out[1] == {k}: out[0] = {k}" for k in range(count)] + [f"else: {last}"]


def chain(count, body, first="return x"):
    return [f"def f0(x): {first}", *(f"def f{k + 1}(x):\n {body.replace('inner', f'f{k}')}" for k in range(count))]


TOO_LARGE = {
    "sum": (kernel("out[0] = " + "+".join(["out[1]"] * 2510)), "nests more than 2500 deep"),
    "and": (kernel("out[0] = " + " and ".join(["out[1]"] * 2510)), "nests more than 2500 deep"),
    "elif": (kernel(*elifs(2510)), "nests more than 2500 deep"),
    "sums through calls": (kernel("f3(1)", above=chain(3, "return inner(x)" + "+x" * 1700)), "more than 5000 deep"),
    "calls": (kernel("f101(1)", above=chain(101, "return inner(x)")), "calls nest more than 100 deep"),
    "calls, the innermost first": (
        kernel(*(f"f{k}(1)" for k in range(102)), above=chain(101, "return inner(x)")),
        "calls nest more than 100 deep",
    ),
    "a recursion of types": (kernel("f(1)", above=["def f(x): f((x,)), f((x, 1))"]), "calls nest more than 100 deep"),
    "a tree of calls": (kernel("f60(1)", above=chain(60, "return inner(inner(x))")), "more than 250000 operations"),
    "a tree of types": (
        kernel("f40(1)", above=chain(40, "inner((x, 1)), inner((x, 1.0))")),
        "more than 5000 functions",
    ),
    "loops over mixed tuples": (
        kernel(
            *(" " * k + f"for x{k} in 1, 2.0, 3j:" for k in range(19)), " " * 19 + "len(T)", above=["T = (0,) * 4000"]
        ),
        "more than 2000000 steps",
    ),
    "tuple": (kernel("t = 1", *["t = t, t"] * 40), "at most 4096 items"),
    "repeated tuple": (kernel("t = (1,) * 2**40"), "at most 4096 items"),
    "captured list": (kernel("t = T", above=["T = [0] * 10**6"]), "at most 4096 items"),
    "captured tree": (kernel("t = T", above=["T = [0]", *["T = [T, T]"] * 30]), "at most 4096 items"),
    "iterator": (kernel("t = range(2)", *["t = zip(t, t)"] * 40), "more than 16384 items"),
    "dimensions": (kernel("a = out", *["a = a[(None,) * 40]"] * 40), "at most 64 dimensions"),
    "string": (kernel("s = 'x'", *["s = s + f'{s}'"] * 40), "at most 65536 bytes"),
    "captured array": (kernel("t = T[0]", above=["T = np.broadcast_to(1.0, 2**40)"]), "at most 64 MiB"),
    "local array": (kernel("cuda.local.array((2**30, 2**30), np.uint8)"), "at most 512 KiB"),
    "local arrays": (kernel(*["cuda.local.array(2**18, np.uint8)[0] = 1"] * 3), "512 KiB of local arrays"),
}


@pytest.mark.parametrize("shape", TOO_LARGE)
def test_code_beyond_the_limits_gets_an_error_at_its_line(load, shape):
    text, message = TOO_LARGE[shape]
    with pytest.raises(lw.CompileError, match=message) as caught:
        cuda.jit(load(text)).source("ir", np.zeros(2))
    assert Path(caught.value.file).name == "kernels.py"
    assert caught.value.line > 2
    assert len(str(caught.value)) < 4000


def test_a_tuple_argument_has_the_same_limit():
    with pytest.raises(lw.CompileError, match="at most 4096 items, but 'numbers' has more"):
        run(lambda out, numbers: None, (1,) * 100_000)


def test_the_manual_states_the_compilers_limits():
    page = (ROOT / "docs/limits.md").read_text()
    for _, message in TOO_LARGE.values():
        assert f"{int(re.search('[0-9]+', message)[0]):,}" in page


LARGE = {
    "sum": (kernel("out[1] = x = 1", "out[0] = " + "+".join(["x"] * 2400)), 2400),
    "or": (kernel("x = out[1]", "out[0] = " + " or ".join(f"x > {k}" for k in range(400, -2, -1))), 1),
    "calls": (kernel("out[0] = f99(0)", above=chain(99, "return inner(x) + 1")), 99),
    "tuple": (kernel("out[0] = sum(T) + T[4095] + (T == T)", above=["T = (1,) * 4096"]), 4098),
    "captured array": (kernel("out[0] = 0", *["out[0] += T[-1]"] * 20, above=["T = np.ones(50_000, np.uint8)"]), 20),
}
LARGEST_LOCAL_ARRAY = kernel("a = cuda.local.array(2**16, np.int64)", "a[:] = 1", "out[0] = a.sum()")


@pytest.mark.parametrize("shape", LARGE)
def test_code_just_within_the_limits_runs(load, shape):
    text, expected = LARGE[shape]
    assert run(load(text))[0] == expected


@pytest.mark.cpu
def test_the_largest_local_array_runs(load):
    assert run(load(LARGEST_LOCAL_ARRAY))[0] == 2**16


@pytest.mark.gpu
def test_a_gpu_that_cannot_hold_the_local_arrays_says_so(load):
    with pytest.raises(lw.DeviceError, match="512 KiB of local memory"):
        run(load(LARGEST_LOCAL_ARRAY))


@pytest.mark.cpu
def test_a_recursion_may_go_thousands_deep_and_an_endless_one_is_an_error():
    def depth(n):
        return 1 + depth(n - 1) if n else 0

    def k(out, n):
        out[0] = depth(n)

    assert run(k, 2000)[0] == 2000
    with pytest.raises(lw.DeviceError, match="recursion went too deep"):
        run(k, -1)


SMALL_STACK = """
    import threading
    import numpy as np
    import lanewise as lw
    import deep, too_deep

    def work():
        kernel, out = lw.kernel(deep.k), np.array([0.0, 699.0])
        kernel[1, 1](out)
        print(out[0], [len(kernel.source(form, out)) > 0 for form in ("ir", "cuda")])
        with lw.check() as report:
            kernel[1, 1](out)
        with lw.inspect() as profile:
            kernel[1, 1](out)
        lw.save_kernels("deep.lwk", [kernel])
        print(report.findings, len(profile.branches), list(lw.load_kernels("deep.lwk")))
        try:
            lw.kernel(too_deep.k)[1, 1](out)
        except lw.CompileError as error:
            print(error.line)

    threading.stack_size(64 << 10)
    threading.Thread(target=work).start()
"""


@pytest.mark.cpu
def test_a_thread_with_a_small_stack_has_the_same_limits(python):
    lines = ["x = out[1]", "y = 0", *(f"{'elif' if k else 'if'} x == {k}: y = {k}" for k in range(700)), "out[0] = y"]
    done = python(
        "main.py", files={"main.py": SMALL_STACK, "deep.py": kernel(*lines), "too_deep.py": TOO_LARGE["sum"][0]}
    )
    assert (done.stdout, done.stderr) == ("699.0 [True, True]\n[] 700 ['k']\n4\n", "")


def test_deep_nesting_of_loops_that_widen_types_compiles(load):
    lines = ["def k(out):"]
    for depth in range(1, 19):
        lines += [" " * depth + f"x{depth} = 1", " " * depth + "for _ in range(1):"]
    lines += [" " * 19 + "x18 = x18 / 2", *(" " * depth + f"x{depth - 1} += x{depth}" for depth in range(18, 1, -1))]
    assert run(load("\n".join([*lines, " out[0] = x1\n"])))[0] == 17.5


def test_an_error_deep_in_branching_calls_is_found_once(load):
    lines = ["def f0(x): return x.nothing", *(f"def f{n}(x):\n f{n - 1}(x)\n f{n - 1}(x)" for n in range(1, 60))]
    with pytest.raises(lw.CompileError, match="no attribute 'nothing'"):
        run(load("\n".join([*lines, "def k(out): f59(1)\n"])))
