import numpy as np
import pytest

from conformance.harness import EXPECTED, all_cases


@pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.name)
def test_a_case_gives_the_result_recorded_on_a_gpu(case):
    with np.load(EXPECTED) as recorded:
        expected = {key: recorded[key] for key in recorded if key.rpartition(".")[0] == case.name}
    results = case.run()
    assert results.keys() == expected.keys()
    for key, got in results.items():
        want = expected[key]
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        if got.dtype.kind in "fc" and (case.rtol or case.atol):
            np.testing.assert_allclose(got, want, rtol=case.rtol, atol=case.atol)
        else:
            np.testing.assert_array_equal(got, want)
