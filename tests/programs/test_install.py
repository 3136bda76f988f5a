"""Programs written for numba, run unchanged, both where numba is installed and where it is not."""

import importlib.metadata
import importlib.util
import os
from pathlib import Path

import pytest

REAL_NUMBA = Path(os.environ.get("LANEWISE_TEST_NUMBA", Path(__file__).parents[2] / ".venv/with-numba"))


@pytest.fixture
def real_numba():
    if importlib.util.find_spec("numba"):
        return {}
    if not REAL_NUMBA.is_dir():
        pytest.skip("needs numba, which `make test` installs")
    return {"PYTHONPATH": str(REAL_NUMBA)}


@pytest.fixture
def no_numba():
    if importlib.util.find_spec("numba"):
        pytest.skip("needs an environment without numba")
    return {}


@pytest.fixture(params=["real_numba", "no_numba"])
def environment(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def output_of(python):
    def run(script, environment):
        result = python("-m", "lanewise", "run", "script.py", files={"script.py": script}, **environment)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.splitlines()

    return run


def test_every_spelling_of_the_import_gives_lanewises_own_module(output_of, environment):
    script = """
        import numba.cuda.random
        import numba.cuda.cudadrv.devicearray as devicearray
        from numba import cuda
        from numba.cuda import libdevice
        from numba.cuda.random import create_xoroshiro128p_states
        import lanewise.cuda.random

        print(cuda is numba.cuda is lanewise.cuda, numba.cuda.random is lanewise.cuda.random)
        print(libdevice.__name__, devicearray.__name__)
        try:
            import numba.cuda.simulator
        except ImportError as error:
            print(error)
    """
    assert output_of(script, environment) == [
        "True True",
        "lanewise.cuda.libdevice lanewise.cuda.cudadrv.devicearray",
        "lanewise does not support numba.cuda.simulator",
    ]


def test_numbas_types_and_jitted_functions_work_in_kernels(output_of, environment):
    script = """
        import numba
        import numpy as np
        from numba import cuda, float32, int32, njit, prange, types, void

        @njit(cache=False)
        def triangle(n):
            total = 0
            for k in prange(n + 1):
                total += k
            return total

        @numba.jit("float64(float64)", nopython=True)
        def halve(x):
            return x / 2

        @cuda.jit(float32(float32), device=True)
        def square(x):
            return x * x

        @cuda.jit(void(float32[::1], types.int64))
        def kernel(out, offset):
            tile = cuda.shared.array(4, numba.types.int32)
            t = cuda.threadIdx.x
            tile[t] = int32(triangle(t + offset))
            cuda.syncthreads()
            out[t] = halve(square(float32(tile[3 - t])))

        before = triangle(4)
        out = np.zeros(4, np.float32)
        kernel[1, 4](out, 1)
        print(before, out.tolist(), triangle(5.0 > 1), halve(3))
    """
    assert output_of(script, environment) == ["10 [50.0, 18.0, 4.5, 0.5] 1 1.5"]


def test_literal_unroll_works_in_a_kernel_and_out_of_one(output_of, environment):
    script = """
        import numpy as np
        from numba import cuda, literal_unroll, njit

        @njit
        def total(items):
            result = 0.0
            for item in literal_unroll(items):
                result += item
            return result

        @cuda.jit
        def kernel(out, items):
            out[0] = total(items)

        out = np.zeros(1)
        kernel[1, 1](out, (1, 2.5))
        print(out[0], total((1, 2.5)))
    """
    assert output_of(script, environment) == ["3.5 3.5"]


def test_numbas_ufunc_decorators_work_for_each_target(output_of, environment):
    script = """
        import numpy as np
        from numba import cuda, float32, guvectorize, vectorize

        @vectorize([float32(float32, float32)], target="cuda")
        def add(a, b):
            return a + b

        @guvectorize(["void(float32[:], float32[:])"], "(n)->()", target="cuda")
        def ends(row, out):
            out[0] = row[0] + row[-1]

        @vectorize(["float64(float64)"])
        def negate(x):
            return -x

        @vectorize
        def double(x):
            return 2 * x

        a = np.float32([[1, 2], [3, 4]])
        print(ends(add(cuda.to_device(a), a)).copy_to_host().tolist(), negate(double(np.ones(2))).tolist())
    """
    assert output_of(script, environment) == ["[6.0, 14.0] [-2.0, -2.0]"]


def test_the_settings_and_warnings_that_programs_touch_are_there(output_of, environment):
    script = """
        import warnings
        import numba
        from numba import NumbaWarning, config
        from numba.core.errors import NumbaDeprecationWarning, NumbaPerformanceWarning
        from numba.core.types import float64
        from numba.cuda.core.errors import NumbaWarning as CudaWarning

        warnings.simplefilter("ignore", NumbaPerformanceWarning)
        warnings.simplefilter("ignore", CudaWarning)
        config.CUDA_LOW_OCCUPANCY_WARNINGS = 0
        numba.set_num_threads(1)
        print(numba.get_num_threads(), bool(config.ENABLE_CUDASIM), int(numba.__version__.split(".")[1]) > 55)
        print(issubclass(NumbaDeprecationWarning, NumbaWarning), float64 is numba.float64 is numba.types.float64)
    """
    assert output_of(script, environment) == ["1 False True", "True True"]


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_workers_and_their_workers_run_on_lanewise_too(output_of, environment, method):
    script = f"""
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        from numba import cuda

        def where(depth):
            if depth == 0:
                return cuda.__name__
            context = multiprocessing.get_context("{method}")
            # The server imports this before any worker hears from its parent. Python 3.14's imports the script too.
            context.set_forkserver_preload(["numba.cuda"])
            with ProcessPoolExecutor(1, context) as pool:
                return pool.submit(where, depth - 1).result()

        if __name__ == "__main__":
            print(where(2))
    """
    assert output_of(script, environment) == ["lanewise.cuda"]


def test_real_numba_keeps_its_own_compiler(output_of, real_numba):
    script = """
        import numba
        print(len(numba.njit("int64(int64)")(lambda x: x + 1).inspect_llvm()))
    """
    assert output_of(script, real_numba) == ["1"]


def test_install_replaces_a_numba_cuda_that_was_already_imported(python, real_numba):
    script = "import numba.cuda, lanewise; lanewise.install(); lanewise.install(); print(numba.cuda.__name__)"
    assert python("-c", script, **real_numba).stdout == "lanewise.cuda\n"


def test_the_stand_in_says_what_it_lacks(python, no_numba):
    result = python("-c", "import lanewise; lanewise.install(); import numba; numba.cfunc")
    assert "numba is not installed, and lanewise's stand-in for it has no 'cfunc'" in result.stderr


def test_importing_lanewise_alone_leaves_numba_missing(python, no_numba):
    assert "No module named 'numba'" in python("-c", "import lanewise.cuda, numba").stderr


SUITE = {
    "conftest.py": "from numba import cuda\nassert cuda.is_available()",
    "test_fill.py": """
        import numpy as np
        from numba import cuda
        from numba.cuda.testing import CUDATestCase, skip_on_cudasim

        @skip_on_cudasim("needs warps")
        class TestVotes(CUDATestCase):
            def test_ballot(self):
                @cuda.jit
                def vote(out):
                    out[0] = cuda.ballot_sync(0xFFFFFFFF, cuda.laneid < 3)

                out = np.zeros(1, np.int32)
                vote[1, 32](out)
                self.assertEqual(out[0], 7)
    """,
}


@pytest.fixture
def pytest_command():
    installed = importlib.metadata.entry_points(group="pytest11", name="lanewise")
    return ["-m", "pytest", *(() if installed else ("-p", "pytest_lanewise"))]


@pytest.mark.parametrize("workers", ["0", "1"])
def test_pytest_runs_a_gpu_suite_when_asked(python, pytest_command, environment, workers):
    result = python(*pytest_command, "--lanewise", "-n", workers, files=SUITE, **environment)
    assert "numba.cuda runs on" in result.stdout
    assert " 1 passed" in result.stdout


def test_pytest_does_not_load_lanewise_unless_asked(python, pytest_command):
    files = {"test_a.py": "import sys\ndef test_a(): assert 'lanewise' not in sys.modules"}
    assert " 1 passed" in python(*pytest_command, files=files).stdout


def test_a_plain_import_lists_and_reaches_the_parts_that_load_late(python):
    code = "import lanewise as lw; assert {*lw.__all__} <= {*dir(lw)}; lw.ops.mma, lw.layout.Layout"
    assert python("-c", code).stderr == ""


ERRORS = """
    import lanewise
    import numpy as np
    from numba import cuda
    from numba.core.errors import NumbaError, TypingError
    from numba.cuda.cudadrv.driver import CudaAPIError
    from numba.cuda.cudadrv.error import CudaSupportError

    @cuda.jit
    def misspelt(a):
        a[0] = a.sise

    @cuda.jit
    def fine(a):
        a[0] = 1

    for attempt in (
        lambda: misspelt[1, 1](np.zeros(1)),
        lambda: fine[1, 2000](np.zeros(1)),
        lambda: cuda.device_array(1 << 50),
        lambda: fine[1, 1](np.zeros(1), 2),
        lambda: lanewise.Device("cuda:99"),
    ):
        try:
            attempt()
        except lanewise.Error as error:
            kinds = NumbaError, TypingError, CudaAPIError, CudaSupportError
            print(*[int(isinstance(error, kind)) for kind in kinds], getattr(error, "msg", str(error)) == str(error))
"""


def test_each_of_numbas_exception_classes_catches_its_own_kind_and_no_other(python, environment):
    result = python("-m", "lanewise", "run", "a.py", files={"a.py": ERRORS}, **environment)
    expected = ["1 1 0 0 True", "0 0 1 0 True", "0 0 1 0 True", "0 0 0 0 True", "0 0 1 1 True"]
    assert result.stdout.splitlines() == expected, result.stderr


def test_overloads_and_the_declarations_of_jitted_functions_reach_kernels(output_of, environment):
    assert output_of(Path(__file__).with_name("extended_program.py").read_text(), environment) == ["done"]
