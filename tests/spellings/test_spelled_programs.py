"""Whole programs that import numba-dppy, numba-dpex, dpnp, dpctl and Pyccel, none of which is installed."""

from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples/spellings"
RUN = ("-m", "lanewise", "run")


def output_of(python, program, *options, **environment):
    result = python(*RUN, *options, "program.py", files={"program.py": program}, **environment)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("opencl", marks=pytest.mark.opencl), pytest.param("cuda", marks=pytest.mark.gpu)]
)
def test_one_kernel_in_every_spelling_gives_the_same_result(python, tmp_path, device):
    program = f"""
        import runpy, numpy, lanewise
        for name in "cuda", "dppy", "dpex", "pyccel":
            numpy.save(name, runpy.run_path("{EXAMPLES}/" + name + "_stencil.py")["main"]())
        print(lanewise.Device().backend)
    """
    assert output_of(python, program, "--device", device) == f"{device}\n"
    a = np.arange(61.0 * 97).reshape(61, 97) ** 2 % 17
    expected = np.pad((a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:]) / 4, 1)
    for name in "cuda", "dppy", "dpex", "pyccel":
        np.testing.assert_array_equal(np.load(tmp_path / f"{name}.npy"), expected, name)


def test_every_import_path_gives_the_one_module(python):
    program = """
        import numba_dppy, numba_dpex.experimental, numba_dpex.kernel_api as kapi, pyccel.cuda, pyccel.decorators
        import dpctl.memory, dpctl.tensor, dpnp.random
        from numba_dpex import float32, kernel_api
        from numba_dpex.core.exceptions import UnsupportedGroupWorkItemSizeError
        from numba_dpex.core.types.kernel_api.index_space_ids import ItemType
        from numba_dpex.kernel_api.ranges import Range
        import lanewise as lw
        assert numba_dppy is numba_dpex is kapi is kernel_api is lw.sycl and Range is lw.sycl.Range
        assert pyccel.cuda is lw.pyccel.cuda and pyccel.decorators.kernel is lw.pyccel.kernel
        assert UnsupportedGroupWorkItemSizeError is lw.LaunchError
        try:
            import numba_dpex.core.parfors
        except ImportError as error:
            print(error)
        try:
            from dpnp import linalg
        except ImportError as error:
            print(error)
    """
    first, second = output_of(python, program).splitlines()
    assert first == "lanewise does not support numba_dpex.core.parfors"
    assert second.startswith("dpnp.linalg is unsupported")


def test_installed_packages_keep_their_place(python, tmp_path):
    files = {f"site/{name}/__init__.py": "real = True" for name in ("dpctl", "dpnp", "pyccel")}
    files["program.py"] = """
        import dpctl, dpnp, pyccel, lanewise
        from pyccel import cuda
        from pyccel.decorators import kernel
        print(dpctl.real, dpnp.real, pyccel.real, cuda is lanewise.pyccel.cuda, kernel is lanewise.pyccel.kernel)
    """
    result = python(*RUN, "program.py", files=files, PYTHONPATH=str(tmp_path / "site"))
    assert (result.stderr, result.stdout) == ("", "True True True True True\n")
