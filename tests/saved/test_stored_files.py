"""What the first release wrote still opens, and gives the same results."""

import json
import pickle
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw
from lanewise.checker import formats

STORED = Path(__file__).with_name("stored")


def unpickle(name):
    return pickle.loads((STORED / name).read_bytes())


@pytest.fixture
def kernels():
    return lw.load_kernels(STORED / "kernels.lwk")


def assert_sums_blocks(kernel):
    a, out, i = np.arange(1000)[::-1], np.zeros(3, np.int64), np.arange(1000)
    kernel[3, 64](a, out)
    assert out.tolist() == [(a * (i % 4 + 1))[i // 64 % 3 == block].sum() for block in range(3)]


def assert_scales(kernel):
    a, z = np.ones((3, 4), np.float32), np.full((4, 3), 1 + 2j).T
    kernel[1, (4, 4)](a, 2.5)
    kernel[1, (4, 4)](z, 1j)
    assert (a == 2.5).all()
    assert (z == -2 + 1j).all()


def test_a_file_of_kernels_runs(kernels):
    assert sorted(kernels) == ["block_sums", "mark", "scale"]
    assert_sums_blocks(kernels["block_sums"])
    assert_scales(kernels["scale"])


def test_a_pickle_of_a_loaded_kernel_runs():
    assert_scales(unpickle("saved_kernel.pickle"))


def test_a_pickle_of_a_python_kernel_runs_under_the_same_python_only():
    if sys.version_info[:2] == (3, 11):
        assert_sums_blocks(unpickle("kernel.pickle"))
    else:
        with pytest.raises(pickle.UnpicklingError, match=r"3\.11"):
            unpickle("kernel.pickle")


def test_pickled_arrays_keep_their_contents(kernels):
    arrays = unpickle("arrays.pickle")
    kernels["scale"][1, (4, 4)](arrays["matrix"], 2)
    assert arrays["matrix"].copy_to_host().tolist() == (2 * np.arange(12).reshape(3, 4)).tolist()
    assert arrays["view"].copy_to_host().tolist() == [9, 7, 5, 3, 1]
    assert arrays["records"].copy_to_host().tolist() == [(1, 2.5), (3, 4.5)]


@pytest.mark.cpu
def test_a_saved_kernel_gives_the_stored_findings_in_any_words(kernels):
    stored = json.loads((STORED / "findings.json").read_text())
    with lw.check() as report:
        kernels["mark"][1, 4](np.zeros(4, np.int64))
    now = json.loads(json.dumps(formats.as_json(report)))
    assert (now["version"], now["launches"]) == (stored["version"], stored["launches"])
    for old, new in zip(stored["findings"], now["findings"], strict=True):
        assert old.keys() <= new.keys()
        facts = old.keys() - {"message", "help", "text"}
        assert {name: new[name] for name in facts} == {name: old[name] for name in facts}


def test_every_operation_keeps_the_name_that_files_know_it_by():
    table = (Path(__file__).parents[2] / "src/ir/ops.def").read_text()
    assert set((STORED / "operations.txt").read_text().split()) <= set(re.findall(r'^OP\(\w+, "(\w+)"', table, re.M))
