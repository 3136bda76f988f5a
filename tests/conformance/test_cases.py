import numpy as np
import pytest

import lanewise as lw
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


BEYOND_OPENCL = {
    "control_flow.recursion_with_a_declared_type": "recursion",
    "cooperation.the_whole_grid_synchronises": "grid barrier",
}


@pytest.mark.opencl
@pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.name)
def test_opencl_gives_that_result_too_or_names_what_it_lacks(case):
    if case.name in BEYOND_OPENCL:
        with pytest.raises(lw.CompileError, match=f"OpenCL has no {BEYOND_OPENCL[case.name]}"):
            case.run()
    else:
        test_a_case_gives_the_result_recorded_on_a_gpu(case)
