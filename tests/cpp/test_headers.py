import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lanewise as lw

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
    page = (Path(__file__).parents[2] / "docs/cpp.md").read_text()
    samples = {}
    for language, text in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        samples.setdefault(language, []).append(text)
    (tmp_path / "save.py").write_text("\n".join(samples["python"]))
    (tmp_path / "main.cpp").write_text(samples["cpp"][0])
    (tmp_path / "CMakeLists.txt").write_text(samples["cmake"][0])
    commands = samples["sh"][0].replace("$(lanewise ", "$(python -m lanewise ")
    script = f'python() {{ "{sys.executable}" "$@"; }}\n{commands}'
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.endswith(samples["text"][0]), done.stderr
