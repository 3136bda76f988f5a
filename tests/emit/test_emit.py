"""`lanewise emit`. After a change to what it writes, run this file with UPDATE_SNAPSHOTS=1 and read the difference."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"
NVCC = shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin")
STRICT_NVCC = (NVCC, "--Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror", "-O2", "-Iout")
needs_nvcc = pytest.mark.skipif(NVCC is None, reason="needs nvcc")

GRID = """
    from lanewise import cuda

    @cuda.jit("void(int32[::1])")
    def swap_blocks(a):
        other = a[1 - cuda.blockIdx.x]
        cuda.cg.this_grid().sync()
        a[cuda.blockIdx.x] = other
"""


@pytest.fixture
def try_emit(python):
    def run(source, target="cuda"):
        files = {} if isinstance(source, Path) else {"grid.py" if source is GRID else "kernels.py": source}
        return python("-m", "lanewise", "emit", *files or [source], "--target", target, "-o", "out", files=files)

    return run


@pytest.fixture
def emit(try_emit, tmp_path):
    """`emit(path or text, target)` gives the text of each file that is written, by its name."""

    def run(source, target="cuda"):
        result = try_emit(source, target)
        assert result.returncode == 0, result.stderr
        return {Path(line).name: (tmp_path / line).read_text() for line in result.stdout.splitlines()}

    return run


@pytest.fixture
def tool(tmp_path):
    def run(*command):
        result = subprocess.run(list(map(str, command)), cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert result.returncode == 0, result.stderr
        return result

    return run


@pytest.mark.parametrize(
    ("example", "target"),
    [(example, target) for example in ("emit/norms.py", "heat.py") for target in ("cuda", "opencl")]
    + [("tensor_cores.py", "cuda"), ("spellings/pyccel_stencil.py", "cuda")],
)
def test_an_example_is_translated_as_its_snapshot_shows(emit, example, target):
    files = emit(EXAMPLES / example, target)
    assert list(files) == [Path(example).stem + end for end in ((".cu", ".h") if target == "cuda" else (".cl",))]
    for name, text in files.items():
        if os.environ.get("UPDATE_SNAPSHOTS"):
            (HERE / "snapshots" / name).write_text(text)
        assert text == (HERE / "snapshots" / name).read_text()


def test_every_comment_is_kept_once_and_strings_are_not_taken_for_comments(emit):
    text = emit('''
        from lanewise import cuda

        # note 1, above
        @cuda.jit("void(float64[::1], int64)")
        def k(a, n):  # note 2
            """A docstring with a # sign.

            And another paragraph."""
            unused = 3  # note 3, on a line that leaves no code
            if n > 0:
                a[0] = (1 +  # note 4, inside a statement
                        n)
            # note 5 ends in a backslash \\
            elif n < 0:  # note 6
                print("not # a 'comment", '"#', n)
            else:
                # note 7
                a[1] = 2  # note 8

        if __name__ == "__main__":
            raise SystemExit("this must not run")
    ''')["kernels.cu"]
    assert re.findall(r"// note (\d)", text) == list("12345678")
    assert "// A docstring with a # sign.\n//\n// And another paragraph.\n" in text
    assert "a[1] = 2.0;  // note 8" in text
    assert (text.count("# sign"), text.count("'comment")) == (1, 1)


def test_a_call_stands_where_it_is_used_unless_that_could_change_the_order(emit):
    text = emit("""
        from lanewise import cuda

        @cuda.jit(device=True)
        def twice(x):
            return 2 * x

        @cuda.jit(device=True)
        def take(a):
            return cuda.atomic.add(a, 0, 1.0)

        @cuda.jit("void(float64[::1], float64)")
        def k(a, x):
            a[1] = twice(x) + twice(-x)
            a[2] = take(a) - take(a)
            a[3] = take(a) + a[0]
    """)["kernels.cu"]
    assert "return atomicAdd(&a[0], 1.0);" in text
    assert "a[1] = twice(x) + twice(-x);" in text
    assert re.search(r"double (\w+) = take\(a\);\n  a\[2\] = \1 - take\(a\);", text)
    assert re.search(r"double (\w+) = take\(a\);\n  a\[3\] = \1 \+ a\[0\];", text)


def test_kernels_share_their_device_functions_and_constants(emit):
    text = emit(HERE / "awkward_kernels.py")["awkward_kernels.cu"]
    assert re.findall(r"__device__ \w+ (split\w*)\(", text) == ["split"]
    assert re.findall(r"__constant__ .* (SQUARES\w*)\[", text) == ["SQUARES"]
    assert re.findall(r"__global__ void (index\w*)\(", text) == ["index_int64", "index_float32"]


@pytest.mark.parametrize("target", ["cuda", "opencl"])
def test_all_three_spellings_are_translated(emit, target):
    source = """
        import numba_dppy as dppy
        from numba import cuda as numba_cuda
        from pyccel import cuda
        from pyccel.decorators import kernel

        @numba_cuda.jit("void(float64[:])")
        def first(a):
            a[numba_cuda.grid(1)] = 1

        @dppy.kernel("void(float64[:])")
        def second(a):
            a[dppy.get_global_id(0)] = 2

        @kernel
        def third(a: "float64[:]"):
            a[cuda.threadIdx(0)] = 3
    """
    text = "".join(emit(source, target).values())
    assert set(re.findall(r"launch_(\w+)\(", text)) == {"first", "second", "third"}
    assert "A block is a work-group" in text


def test_kernels_without_types_are_named_and_left_out(try_emit, tmp_path):
    untyped = "\n    @cuda.jit\n    def loose(a):\n        a[0] = 1\n"
    result = try_emit("\n    from lanewise import cuda" + untyped)
    assert (result.returncode, "no kernel of kernels.py declares its types: loose" in result.stderr) == (1, True)
    assert not (tmp_path / "out").exists()
    result = try_emit(GRID + untyped)
    assert (result.returncode, "left out for declaring no types: loose" in result.stderr) == (0, True)


@pytest.mark.parametrize(
    ("source", "message"),
    [(GRID, "OpenCL has no grid barrier\n  --> .*grid.py:6"), ("1 / 0", 'last.:\n  File ".*kernels.py", line 1')],
    ids=["kernel", "import"],
)
def test_an_error_names_its_line_and_nothing_is_written(try_emit, tmp_path, source, message):
    result = try_emit(source, "opencl")
    assert result.returncode == 1
    assert re.search(message, result.stderr)
    assert not (tmp_path / "out").exists()


@needs_nvcc
def test_nvcc_compiles_it_without_a_warning(emit, tool, tmp_path):
    names = [next(iter(emit(source))) for source in (HERE / "awkward_kernels.py", EXAMPLES / "tensor_cores.py", GRID)]
    (tmp_path / "all.cu").write_text("".join(f'#include "{name}"\n' for name in [*names, HERE / "awkward_main.cu"]))
    assert tool(*STRICT_NVCC, "-arch=sm_80", "-c", "all.cu").stderr == ""


def test_clang_compiles_the_opencl_and_its_launchers_without_a_warning(emit, tool):
    emit(HERE / "awkward_kernels.py", "opencl")
    strict = "-Wall", "-Werror", "-fsyntax-only", "-include", "out/awkward_kernels.cl", os.devnull
    for language in (["cl", "-cl-std=CL1.2"], ["c", "-Wextra"], ["c++", "-Wextra"]):
        assert tool("clang-19", "-DCL_TARGET_OPENCL_VERSION=120", "-x", *language, *strict).stderr == ""


@pytest.mark.opencl
def test_a_c_program_runs_the_emitted_opencl(emit, tool):
    emit(EXAMPLES / "emit/norms.py", "opencl")
    tool("cc", "-Wall", "-Werror", "-Iout", EXAMPLES / "emit/main.c", "-l:libOpenCL.so.1", "-o", "norms")
    assert tool("./norms", "out/norms.cl").stdout == "20 40 60\n"


@pytest.mark.gpu
@needs_nvcc
def test_a_cpp_program_runs_the_emitted_cuda(emit, tool):
    emit(EXAMPLES / "emit/norms.py")
    tool(*STRICT_NVCC, "-arch=native", EXAMPLES / "emit/main.cpp", "out/norms.cu", "-o", "norms")
    assert tool("./norms").stdout == "20 40 60\n"


@pytest.mark.gpu
@needs_nvcc
def test_launchers_pass_every_kind_of_argument(emit, tool):
    emit(HERE / "awkward_kernels.py")
    emit(GRID)
    tool(*STRICT_NVCC, "-arch=native", HERE / "awkward_main.cu", "out/awkward_kernels.cu", "out/grid.cu", "-o", "main")
    result = tool("./main")
    assert result.stdout.splitlines() == [
        "0 17 0 10",
        "1 2 3 4 -6 5",
        "0.5 1 1.5 2 5 6",
        "20003 20002 20001",
        "20002 20003 20001",
        "cudaErrorInvalidValue",
        "cudaErrorAssert",
    ]
    assert "AssertionError: a point is left of 0" in result.stderr
