import shutil
from pathlib import Path

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples/cpp"
# Optimising would only take longer.
QUICK_AND_STRICT = ["-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CXX_FLAGS_DEBUG=-Wall -Wextra -Werror"]


def build_extension(installed, source, folder, nanobind, compiler):
    shutil.copytree(source, folder, dirs_exist_ok=True)
    installed.pip("install", "--target", folder / "tools", nanobind)
    python = f"-DPython_EXECUTABLE={installed.folder}/bin/python"
    installed.build(folder, folder / "build", python, *QUICK_AND_STRICT, PYTHONPATH=folder / "tools", CXX=compiler)


def test_the_example_program_loads_kernels_and_solves_without_python(installed, tmp_path):
    shutil.copytree(EXAMPLES / "program", tmp_path, dirs_exist_ok=True)
    installed.run("python", "save.py", cwd=tmp_path)
    found = f"-Dlanewise_DIR={installed.run('lanewise', '--cmake-dir').strip()}"
    installed.build(tmp_path, tmp_path / "build", found, *QUICK_AND_STRICT, CXX="g++")
    program = tmp_path / "build/poisson"
    assert "libpython" not in installed.run("ldd", program)
    # As SciPy's direct solver has it.
    assert installed.run(program, cwd=tmp_path, PATH="").count("0.009875 in the centre") == 2
    assert "save.py is not a file of saved kernels" in installed.run(program, "save.py", cwd=tmp_path, status=1)


def test_the_example_extension_takes_pythons_objects(installed, tmp_path):
    build_extension(installed, EXAMPLES / "extension", tmp_path, "nanobind", shutil.which("clang++-19") or "c++")
    output = installed.run("python", "demo.py", cwd=tmp_path, PYTHONPATH="build")
    assert "the root of 625: 25.0" in output
    assert "agrees with NumPy: True" in output


def test_an_extension_may_have_another_compiler_and_an_older_nanobind(installed, tmp_path):
    recipe = (EXAMPLES / "extension/CMakeLists.txt").read_text()
    (tmp_path / "CMakeLists.txt").write_text(recipe.replace("native", "probe"))
    build_extension(installed, HERE / "extension", tmp_path, "nanobind<3", "g++")
    assert installed.run("python", "checks.py", cwd=tmp_path, PYTHONPATH="build", LANEWISE_DEVICE="cpu").endswith(
        "OK\n"
    )
