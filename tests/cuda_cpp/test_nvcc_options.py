"""The command line of lanewise-nvcc."""

import re
import sys

import pytest

KERNEL = "__global__ void fill(int* out) { *out = 7; }\n"


@pytest.fixture
def macros(nvcc):
    """What the preprocessor makes of `text` for the device."""

    def expand(text, *options, files=(), **environment):
        files = dict(files) | {"app.cu": f"RESULT {text}\n"}
        output = nvcc("-E", "app.cu", *options, files=files, **environment).stdout
        return output.rpartition("RESULT ")[2].strip()

    return expand


def test_the_version_is_that_of_the_headers_and_says_whose_compiler_it_is(nvcc, shell, macros):
    said = nvcc("--version").stdout
    major, minor = map(int, re.search(r"release (\d+)\.(\d+)", said).groups())
    assert said.startswith("lanewise-nvcc")
    assert shell(sys.executable, "-m", "lanewise", "nvcc", "--version").stdout == said
    expected = f"{major} {minor} {major * 1000 + minor * 10}"
    assert macros("__CUDACC_VER_MAJOR__ __CUDACC_VER_MINOR__ CUDART_VERSION") == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "750"),
        ("-arch sm_120", "1200"),
        ("--gpu-architecture=native", "900"),
        ("-gencode arch=compute_61,code=sm_61 --generate-code=arch=compute_86,code=[sm_86] -arch=sm_100a", "860"),
    ],
)
def test_the_architecture_is_the_one_that_a_gpu_like_the_twin_would_pick(macros, options, expected):
    assert macros("__CUDA_ARCH__", *options.split()) == expected


def test_options_come_in_every_spelling_from_files_and_from_the_environment(macros):
    files = {
        "more.rsp": '\ufeff-DE=5\r\n-I"with space"\r\n@last.rsp',
        "last.rsp": "-DF=6",
        "with space/g.h": "#define G 7",
    }
    options = [
        "-DA=1,B=2",
        "--define-macro",
        r'C="x,y"',
        "-Xcompiler",
        "-DD=4 -O1",
        "--options-file=more.rsp",
        "-DH=a\\,b",
    ]
    result = macros("A B C D E F G H I", *options, "-include", "g.h", files=files, NVCC_APPEND_FLAGS="-DI=9")
    assert result == '1 2 "x,y" 4 5 6 7 a,b 9'


def test_options_that_tune_a_gpu_and_options_that_only_gcc_has_are_accepted(nvcc, tmp_path):
    options = "-m64 -t0 --threads 4 -G -lineinfo -Xptxas -v,-O3 -maxrregcount=32 -dlto --extended-lambda -std=c++20"
    host = "-Xcompiler=-fPIC,-Wall,-Wextra,-Werror,-Wno-maybe-uninitialized,-fno-tree-pre,-march=native"
    done = nvcc(*options.split(), host, "-c", "app.cu", files={"app.cu": KERNEL})
    assert done.stderr == ""
    assert (tmp_path / "app.o").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-frobnicate app.cu", "unknown option '-frobnicate'"),
        ("-arch=gfx90 app.cu", "-arch takes an architecture such as sm_90, not 'gfx90'"),
        ("-rdc=maybe app.cu", "-rdc takes one of true, false, not 'maybe'"),
        ("-ptx app.cu", "-ptx is not supported"),
        ("app.cu -o", "-o needs a value"),
        ("", "no input files"),
        ("missing.cu", "there is no file missing.cu"),
        ("notes.txt", "cannot tell what kind of file notes.txt is"),
        ("-c app.cu -o ./app.cu", "the output would overwrite the input app.cu"),
        ("-c app.cu app.cu -o both.o", "-o names one output"),
        ("@loop.rsp", "loop.rsp includes itself"),
        ("-ccbin no-such-g++ app.cu", "cannot find no-such-g++"),
        ("-Xcompiler -fno-such-thing -c app.cu", "-fno-such-thing"),
    ],
)
def test_a_bad_command_line_is_an_error_that_names_the_cause(nvcc, options, message):
    files = {"app.cu": KERNEL, "notes.txt": "", "loop.rsp": "@loop.rsp"}
    assert message in nvcc(*options.split(), files=files, status=1).stderr


@pytest.mark.parametrize("condition", ["1", "defined(__CUDA_ARCH__)", "!defined(__CUDA_ARCH__)"])
def test_a_mistake_on_either_side_is_told_once_and_leaves_no_object(cuda_error, tmp_path, condition):
    said = cuda_error(f"{KERNEL}#if {condition}\nint x = nowhere;\n#endif\n")
    assert re.findall(r".*error.*", said) == ["app.cu:3:9: error: use of undeclared identifier 'nowhere'"]
    assert not (tmp_path / "app.o").exists()


def test_dependencies_are_listed_for_make(nvcc, tmp_path):
    files = {"app.cu": f'#include "a b.h"\n{KERNEL}', "a b.h": "", "out/keep": ""}
    assert nvcc("-MM", "app.cu", files=files).stdout.split() == ["app.o:", "app.cu", "a\\", "b.h"]
    nvcc("-MD", "-MP", "-c", "app.cu", "-o", "out/app.o")
    listed = (tmp_path / "out/app.d").read_text()
    assert listed.startswith("out/app.o: app.cu")
    assert "a\\ b.h:" in listed


def test_another_toolkits_headers_are_never_read(macros, nvcc):
    files = {"cuda/include/cuda_runtime_api.h": "#error", "cuda/include/cccl/only.h": "", "cuda/include/only.h": ""}
    text = "\n#if __has_include(<only.h>)\ntheirs\n#else\nours\n#endif"
    options = ["-Icuda/include", "-isystem", "cuda/include/cccl/", "-Xcompiler", "-Icuda/include"]
    assert re.findall("theirs|ours", macros(text, *options, files=files, CPATH="cuda/include")) == ["ours"]


def test_the_ir_of_each_kernel_is_printed_or_kept(nvcc, tmp_path):
    printed = nvcc("--lanewise-ir", "app.cu", files={"app.cu": KERNEL}).stdout
    assert printed.startswith("// fill\n")
    nvcc("--keep", "-c", "app.cu")
    assert (tmp_path / "app.ir").read_text() == printed


def test_without_the_second_wheel_the_command_says_what_to_install(python):
    script = "import sys; sys.modules['lanewise_cpp'] = None; from lanewise.cli import main; sys.exit(main(['nvcc']))"
    done = python("-c", script)
    assert (done.returncode, "pip install 'lanewise[cpp]'" in done.stderr) == (1, True)
