"""Fixtures that build CUDA C++ programs and run them, in the test's own folder."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

NVCC = Path(sys.executable).with_name("lanewise-nvcc")


@pytest.fixture
def shell(tmp_path):
    """`shell(*command, files={name: text}, status=0, **environment)` runs a program. `status=None` allows any."""

    def run(*command, files=None, status=0, **environment):
        for name, text in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text).lstrip("\n"))
        environment = os.environ | {"PATH": f"{NVCC.parent}{os.pathsep}{os.environ['PATH']}"} | environment
        words = [str(word) for word in command]
        done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=280)
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def nvcc(shell):
    """As `shell`, for the compiler."""
    return lambda *arguments, **keywords: shell(NVCC, *arguments, **keywords)


@pytest.fixture
def run_cuda(shell, nvcc):
    """`run_cuda(source, *options, status=0, **environment)` builds app.cu, and gives the result of running it."""

    def run(source, *options, **keywords):
        nvcc(*options, "app.cu", "-o", "app", files={"app.cu": source})
        return shell("./app", **keywords)

    return run


@pytest.fixture
def cuda_error(nvcc):
    """`cuda_error(source, *options)` gives the messages for an app.cu that must not compile."""
    return lambda source, *options: nvcc(*options, "-c", "app.cu", files={"app.cu": source}, status=1).stderr
