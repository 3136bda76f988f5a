"""Programs of several files, libraries, and the build systems that make them."""

import shutil
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).with_name("project")
PRINTED = "6 108 1 cudaSuccess\n"
SQUARE = """
    static __global__ void square(int* x) { *x *= *x; }
    extern "C" int squared(int x) {
      int* held;
      cudaMallocManaged(&held, sizeof x);
      *held = x;
      square<<<1, 1>>>(held);
      cudaDeviceSynchronize();
      return *held;
    }
"""


@pytest.fixture
def project(tmp_path):
    shutil.copytree(PROJECT, tmp_path, dirs_exist_ok=True)


def test_make_builds_relocatable_code_from_a_library_and_the_program_needs_no_variables(project, shell, nvcc, tmp_path):
    shell("make", "NVCC=lanewise-nvcc")
    assert shell("env", "-i", "./app").stdout == PRINTED

    # The objects need their sources no more, and g++ can do the last link.
    for source in ("one/part.cu", "two/part.cu"):
        (tmp_path / source).unlink()
    nvcc("-dlink", "one/part.o", "two/part.o", "-o", "link.o")
    nvcc("-c", "main.cpp", "devices.c")
    home = nvcc("--lanewise-home").stdout.strip()
    shell("g++", "main.o", "devices.o", "link.o", "libparts.a", f"-L{home}/lib64", "-lcudart", "-o", "other")
    assert shell("env", "-i", "./other").stdout == PRINTED

    assert "twice" in nvcc("-dlink", "two/part.o", status=1).stderr
    whole = (tmp_path / "one/part.o").read_bytes()
    (tmp_path / "old.o").write_bytes(whole.replace(b" device sources", b".device sources"))
    assert "old.o was not compiled by this version" in nvcc("-dlink", "old.o", status=1).stderr


@pytest.mark.parametrize("twice", ["__device__ int value() { return 1; }", "__device__ int value;"])
def test_relocatable_code_may_define_a_name_only_once(nvcc, twice):
    shared = """
        inline __device__ int one() { return 1; }
        static __device__ int own;
        template <class T> __global__ void set(T* out) { *out = one(); }
        static void launch() { set<int><<<1, 1>>>(nullptr); }
    """
    nvcc("-dc", "a.cu", "b.cu", "c.cu", files={"a.cu": shared + twice, "b.cu": shared, "c.cu": "//\n" + twice})
    nvcc("-dlink", "a.o", "b.o")
    error = nvcc("-dlink", "a.o", "b.o", "c.o", status=1).stderr
    assert "'value' is defined twice in the program's device code: here, and in the object of a.cu" in error
    assert "c.cu:2" in error


def test_cmake_takes_it_for_nvcc_and_finds_its_toolkit(project, shell, nvcc, tmp_path):
    compiler = Path(sys.executable).with_name("lanewise-nvcc")
    shell("cmake", "-B", "build", f"-DCMAKE_CUDA_COMPILER={compiler}")
    shell("cmake", "--build", "build")
    assert shell("env", "-i", "build/app").stdout == PRINTED
    home = nvcc("--lanewise-home").stdout.strip()
    assert f"CUDA_cublas_LIBRARY:FILEPATH={home}/lib64/" in (tmp_path / "build/CMakeCache.txt").read_text()


def test_a_program_that_is_linked_with_another_runtime_says_so(nvcc, shell, tmp_path):
    files = {"other.c": 'const char* cudaGetErrorName(int code) { return "other"; }', "app.cu": "int main() {}"}
    shell("gcc", "-shared", "-fPIC", "other.c", "-o", "libother.so", files=files)
    nvcc("app.cu", tmp_path / "libother.so", "-o", "app")
    assert f"its CUDA calls go to the runtime in {tmp_path}/libother.so" in shell("./app").stderr


def test_a_shared_library_with_kernels_loads_into_python(nvcc, shell):
    nvcc("-shared", "-Xcompiler", "-fPIC", "-x", "cu", "square.cc", "-o", "square.so", files={"square.cc": SQUARE})
    assert shell(sys.executable, "-c", "import ctypes; print(ctypes.CDLL('./square.so').squared(9))").stdout == "81\n"


def test_run_builds_and_runs_a_file_as_windows_saves_it(nvcc, tmp_path):
    source = SQUARE + "int main(int, char** words) { return squared(words[1][0] - '0'); }\n"
    (tmp_path / "my app.cu").write_bytes(b"\xef\xbb\xbf" + source.replace("\n", "\r\n").encode())
    assert nvcc("-run", "my app.cu", "--run-args", "5", status=25).stderr == ""
