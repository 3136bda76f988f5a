"""Tests of the package as pip installs it, in a new environment outside the checkout. `make test-wheel` runs them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--package", help="what to install: a wheel, or a URL such as git+file:///path/to/checkout")
    parser.addoption("--interpreter", default=sys.executable, help="the Python to install it for")


class Environment:
    """A virtual environment that holds lanewise, what that requires, and nothing else."""

    def __init__(self, folder, interpreter, package):
        self.folder = folder
        self.variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self.run(interpreter, "-m", "venv", "--without-pip", folder)
        self.variables["PATH"] = os.pathsep.join([str(folder / "bin"), os.environ["PATH"]])
        self.pip("install", package)
        self.package = Path(self.run("python", "-c", "import lanewise; print(*lanewise.__path__)").strip())

    def run(self, *command, cwd=None, status=0, **variables):
        """What the command prints, on either stream."""
        done = subprocess.run(
            list(map(str, command)),
            cwd=cwd or self.folder.parent,
            env=self.variables | {name: str(value) for name, value in variables.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == status, done.stdout
        return done.stdout

    def pip(self, *arguments):
        self.run(sys.executable, "-m", "pip", "--python", self.folder / "bin/python", *arguments, "--no-compile")

    def build(self, source, folder, *options, **variables):
        self.run("cmake", "-S", source, "-B", folder, "-G", "Ninja", *options, **variables)
        self.run("cmake", "--build", folder, **variables)


@pytest.fixture(scope="session")
def package(pytestconfig):
    given = pytestconfig.getoption("package") or pytest.exit("name the package to test with --package", returncode=4)
    return given if "://" in given else Path(given).resolve()


@pytest.fixture(scope="session")
def installed(package, pytestconfig, tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("clean") / "a venv", pytestconfig.getoption("interpreter"), package)
