"""Each programs/AREA/NAME.cu prints NAME.out. A first line `// nvcc: OPTIONS` adds to its command line."""

import shlex
from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("programs")
PROGRAMS = sorted(str(path.relative_to(FOLDER).with_suffix("")) for path in FOLDER.rglob("*.cu"))


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_prints_what_it_does_on_a_gpu(name, nvcc, shell):
    source = FOLDER / f"{name}.cu"
    first = source.read_text().partition("\n")[0]
    options = shlex.split(first.removeprefix("// nvcc:")) if first.startswith("// nvcc:") else []
    nvcc("-arch=sm_90", source, "-o", "app", *options)
    assert shell("./app").stdout == source.with_suffix(".out").read_text()
