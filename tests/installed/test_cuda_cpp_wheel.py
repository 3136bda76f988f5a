"""The second wheel, which lies beside the first."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PRINTED = "6 108 1 cudaSuccess\n"


@pytest.fixture(scope="module")
def with_cpp(installed, package):
    if not isinstance(package, Path):
        pytest.skip("the package is not a wheel")
    assert "pip install 'lanewise[cpp]'" in installed.run("lanewise", "nvcc", "--version", status=1)
    installed.pip("install", f"{package}[cpp]", *package.parent.glob("lanewise_cpp-*.whl"))
    return installed


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(ROOT / "tests/cuda_cpp/project", tmp_path / "project")


def test_it_is_small_and_needs_no_llvm(with_cpp, package):
    [wheel] = package.parent.glob("lanewise_cpp-*manylinux*.whl")
    assert wheel.stat().st_size < 50e6
    home = Path(with_cpp.run("lanewise-nvcc", "--lanewise-home").strip())
    assert home.is_relative_to(with_cpp.folder)
    assert not re.search("LLVM|clang|z3|not found", with_cpp.run("ldd", home / "bin/nvcc"))


def test_one_command_builds_a_program_from_the_wheels_headers_alone(with_cpp, tmp_path):
    source = shutil.copy(ROOT / "tests/cuda_cpp/programs/driver/dialect.cu", tmp_path / "app.cu")
    with_cpp.run("lanewise", "nvcc", "-O2", "-arch=sm_90", source, "-MD", "-o", "app", cwd=tmp_path)
    assert with_cpp.run("env", "-i", tmp_path / "app") == "11 11 6\n"
    assert not re.search(f"llvm|/usr/local/cuda|{re.escape(str(ROOT))}", (tmp_path / "app.d").read_text())


def test_make_builds_a_project(with_cpp, project):
    with_cpp.run("make", "NVCC=lanewise-nvcc", cwd=project)
    assert with_cpp.run("env", "-i", project / "app") == PRINTED


def test_cmake_builds_a_project(with_cpp, project):
    with_cpp.build(project, project / "build", f"-DCMAKE_CUDA_COMPILER={with_cpp.folder / 'bin/lanewise-nvcc'}")
    assert with_cpp.run("env", "-i", project / "build/app") == PRINTED


def test_python_compiles_a_kernel_that_uses_the_libraries(with_cpp):
    source = "#include <cuda/std/array>\n__global__ void k(int* a) { *a = cuda::std::array{4, 5}[1]; }"
    script = f"import lanewise, numpy; a = numpy.int32([0]); lanewise.compile_cuda({source!r})['k'][1, 1](a); print(a)"
    assert with_cpp.run("python", "-c", script) == "[5]\n"
