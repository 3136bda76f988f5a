import collections

import pytest

from fuzzing.targets import TARGETS, case, outcome

SEEDS = {
    "kernels": 150,
    "operations": 600,
    "signatures": 500,
    "annotations": 300,
    "filters": 500,
    "layouts": 2000,
    "saved": 1500,
    "environment": 8,
}


@pytest.mark.cpu
@pytest.mark.parametrize("target", TARGETS)
def test_bad_input_gives_a_result_or_an_error_of_ours(target):
    counts = collections.Counter()
    for seed in range(SEEDS[target]):
        result = outcome(target, seed)
        assert result in ("accepted", "refused"), f"seed {seed}: {case(target, seed)[0]}\n{result}"
        counts[result] += 1
    assert counts["accepted"] > 0
