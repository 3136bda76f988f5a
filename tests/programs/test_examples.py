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


def samples(page):
    """Each Python sample on a page, with the output that follows it."""
    found = re.findall(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", (ROOT / page).read_text(), re.DOTALL)
    return [pytest.param(code, output, id=f"{page}-{k}") for k, (code, output) in enumerate(found)]


PAGES = ["README.md", *(f"docs/{name}.md" for name in ("guide", "numba", "opencl", "solvers", "spellings", "tracing"))]


@pytest.mark.parametrize(("code", "output"), [sample for page in PAGES for sample in samples(page)])
def test_a_sample_prints_what_the_manual_shows(python, code, output):
    result = python("-m", "lanewise", "run", "sample.py", files={"sample.py": code})
    assert (result.stderr, result.stdout) == ("", output)


@pytest.mark.parametrize("suite", ["classic", "everyday"])
def test_every_benchmark_kernel_has_a_twin(suite):
    folder = ROOT / "benchmarks" / suite
    names = runpy.run_path(str(folder / "workloads.py"))
    kernels = {name for name, value in names.items() if hasattr(value, "py_func") and not value.options.get("device")}
    assert kernels == set(re.findall(r"^KERNEL (\w+)", (folder / "workloads.c").read_text(), re.MULTILINE))
