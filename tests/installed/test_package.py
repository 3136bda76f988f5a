import re
import shutil
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
SYSTEM_LIBRARIES = {"libc", "libm", "libz", "libstdc++", "libgcc_s", "ld-linux-x86-64", "linux-vdso", "liblanewise"}


@pytest.fixture
def program(tmp_path):
    return shutil.copy(HERE / "typical.py", tmp_path)


def test_a_wheel_is_small_and_fits_a_manylinux_policy(installed, package):
    if not isinstance(package, Path):
        pytest.skip("the package is not a wheel")
    assert package.stat().st_size < 30e6
    report = " ".join(installed.run(sys.executable, "-m", "auditwheel", "show", package).split())
    assert 'consistent with the following platform tag: "manylinux_' in report


def test_it_needs_no_llvm_and_exports_none_of_it_but_what_gdb_reads(installed):
    [extension] = installed.package.glob("_core.*.so")
    needed = re.findall(r"^\s*(?:/\S*/)?(\S+?)\.so", installed.run("ldd", extension), re.MULTILINE)
    assert set(needed) <= SYSTEM_LIBRARIES
    table = installed.run("nm", "--dynamic", "--defined-only", "--just-symbols", installed.package / "liblanewise.so")
    foreign = {name for name in table.split() if "lanewise" not in name or re.search(r"\dllvm|LLVM", name)}
    assert foreign == {"__jit_debug_descriptor", "__jit_debug_register_code"}
    assert not re.search(r"\dllvm|LLVM", installed.run("nm", "--dynamic", extension))


def test_it_has_every_python_file_and_header(installed):
    def files(folder):
        built = re.compile(r"__pycache__|\.so$|^cmake/|^include/")
        return {name for path in folder.rglob("*.*") if not built.search(name := str(path.relative_to(folder)))}

    assert files(installed.package) == files(ROOT / "python/lanewise")
    assert files(installed.package / "include") == {f"lanewise/{name}" for name in files(ROOT / "include/lanewise")}


def test_every_tool_runs_a_program(installed, program):
    assert "1998.0" in installed.run("python", program)
    assert "scale" in installed.run("lanewise", "trace", program)
    assert "sectors" in installed.run("lanewise", "inspect", "--html", "report.html", program)
    assert "1998.0" in installed.run("lanewise", "check", program)
    assert "cg-cpp" in installed.run("lanewise", "solve", "50", "--only", "cg-cpp")


def test_the_debugger_stops_in_a_kernel(installed, program):
    line = Path(program).read_text().splitlines().index("        a[i] *= factor") + 1
    commands = [f"break typical.py:{line} if i == 37", "run", "print a[i] + factor", "kill"]
    options = [word for command in commands for word in ("-ex", command)]
    assert "$1 = 39" in installed.run("lanewise", "debug", "--device", "cpu", "--batch", *options, program)


def test_a_subscriber_builds_against_the_c_header(installed, program, tmp_path):
    include, library = installed.run("lanewise", "--include-dir").strip(), tmp_path / "subscriber.so"
    assert Path(include).is_relative_to(installed.folder)
    installed.run("cc", "-shared", "-fPIC", "-I", include, ROOT / "examples/subscribers/device_time.c", "-o", library)
    assert "device" in installed.run("python", program, LANEWISE_SUBSCRIBERS=library)


def test_a_users_type_checker_accepts_typical_code_and_finds_a_mistake(installed, program):
    with Path(program).open("a") as file:
        file.write("mistake: str = timer.device\n")
    python = installed.folder / "bin/python"
    report = installed.run(sys.executable, "-m", "mypy", "--strict", "--python-executable", python, program, status=1)
    assert '(expression has type "float", variable has type "str")' in report
    assert "Found 1 error" in report, report
