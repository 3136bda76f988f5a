import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lanewise as lw
from manual import samples

INCLUDE = Path(lw.get_include())
# The other two are for C, and for Python extensions.
HEADERS = sorted({path.name for path in INCLUDE.glob("lanewise/*.h")} - {"trace.h", "nanobind.h"})
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wold-style-cast", "-Werror"]


def test_the_umbrella_has_every_header():
    included = re.findall(r'#include "lanewise/(.*)"', (INCLUDE / "lanewise/lanewise.h").read_text())
    assert sorted([*included, "lanewise.h"]) == HEADERS


@pytest.mark.parametrize(
    ("compiler", "headers"), [("g++", HEADERS), (shutil.which("clang++-19") or "c++", ["lanewise.h"])]
)
def test_headers_compile_alone_without_warnings(compiler, headers, tmp_path):
    for header in headers:
        (tmp_path / f"{header}.cpp").write_text(f"#include <lanewise/{header}>\n")
    subprocess.run([compiler, "-std=c++20", "-fsyntax-only", *WARNINGS, "-I", INCLUDE, *tmp_path.iterdir()], check=True)


def test_the_manuals_program_builds_with_the_cmake_package_and_prints_what_it_shows(tmp_path):
    page = {sample.language: sample for sample in samples("docs/cpp.md")}
    for name, language in ("save.py", "python"), ("main.cpp", "cpp"), ("CMakeLists.txt", "cmake"):
        (tmp_path / name).write_text(page[language].text)
    commands = page["sh"].text.replace("$(lanewise ", "$(python -m lanewise ")
    script = f'python() {{ "{sys.executable}" "$@"; }}\n{commands}'
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.endswith(page["text"].text), done.stderr
