"""The stand-ins do what the real libraries did on a GPU. replay.py says how that was recorded."""

import json
import math

import pytest
import replay

pytestmark = pytest.mark.cpu


def outcomes(text):
    return {program: outcome for line in text.splitlines() for program, outcome in json.loads(line).items()}


def agree(real, ours):
    if type(real) is not type(ours):
        return False
    if isinstance(real, dict):
        return real.keys() == ours.keys() and all(agree(real[key], ours[key]) for key in real)
    if isinstance(real, list):
        return len(real) == len(ours) and all(map(agree, real, ours))
    if isinstance(real, float):
        return math.isclose(real, ours, rel_tol=1e-4, abs_tol=1e-5) or (math.isnan(real) and math.isnan(ours))
    return real == ours


@pytest.mark.parametrize("command", ["run", "check"])
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_each_program_ends_as_it_did_on_a_gpu(python, library, variables, command):
    recorded = outcomes((replay.HERE / "recorded" / f"{library}.jsonl").read_text())
    assert list(recorded) == replay.programs(library)[1], "record the programs again"
    result = python("-m", "lanewise", command, replay.__file__, library, CUDA_VISIBLE_DEVICES="", **variables)
    assert result.returncode == 0, result.stderr
    ours = outcomes(result.stdout)
    assert {text: (real, ours[text]) for text, real in recorded.items() if not agree(real, ours[text])} == {}
