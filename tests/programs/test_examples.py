import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]


def test_the_heat_example_agrees_with_numpy_and_saves_a_picture(python, tmp_path):
    result = python(ROOT / "examples/heat.py", "--size", 96, "--steps", 25)
    assert "The results agree" in result.stdout, result.stderr
    with Image.open(tmp_path / "heat.png") as picture:
        assert picture.size == (98, 98)
        assert len(np.unique(picture)) > 100


@pytest.mark.parametrize("suite", ["classic", "everyday", "awkward", "applications"])
def test_every_benchmark_kernel_has_a_twin(suite):
    folder = ROOT / "benchmarks" / suite
    names = runpy.run_path(str(folder / "workloads.py"))
    kernels = {name for name, value in names.items() if hasattr(value, "py_func") and not value.options.get("device")}
    assert kernels == set(re.findall(r"^KERNEL (\w+)", (folder / "workloads.c").read_text(), re.MULTILINE))
