"""When a stand-in takes a library's place, and what it says of what it lacks."""

import pytest

cpu = pytest.mark.cpu
REAL = {"cupy/__init__.py": "genuine = True", "torch/__init__.py": "genuine = True"}


def run(python, text, files=None, **variables):
    return python("-m", "lanewise", "run", "a.py", files={"a.py": text, **(files or {})}, **variables)


@cpu
def test_no_library_is_imported_until_the_program_asks(python):
    text = """
        import sys
        print([name for name in sys.modules if "cupy" in name or "torch" in name])
        import cupy
        print(cupy.ones(1), "scipy" in sys.modules, "torch" in sys.modules)
    """
    assert run(python, text).stdout == "[]\n[1.] False False\n"


@cpu
@pytest.mark.parametrize(
    ("chosen", "is_real"), [("none", True), ("torch", True), ("cupy", False), (" torch, CuPy", False)]
)
def test_the_variable_chooses_the_libraries(python, chosen, is_real):
    result = run(python, "import cupy; print(hasattr(cupy, 'genuine'))", REAL, LANEWISE_STAND_INS=chosen)
    assert result.stdout == f"{is_real}\n"


@cpu
def test_pytorch_can_be_left_alone(python):
    assert run(python, "import torch; print(torch.genuine)", REAL, LANEWISE_STAND_INS="cupy").stdout == "True\n"


def test_an_unknown_library_is_refused_by_name(python):
    assert "LANEWISE_STAND_INS must be none, or name some of cupy,pycuda,torch, but is 'jax'" in (
        run(python, "", LANEWISE_STAND_INS="jax").stderr
    )


@pytest.mark.parametrize(
    "backend", [pytest.param(name, marks=getattr(pytest.mark, name)) for name in ("gpu", "opencl")]
)
def test_nothing_is_replaced_on_another_device(python, backend):
    assert run(python, "import cupy, torch; print(cupy.genuine, torch.genuine)", REAL).stdout == "True True\n"


@cpu
def test_pytorch_may_be_imported_before_the_install(python, with_torch):
    text = "import torch, lanewise; lanewise.install(); print(torch.ones(1).cuda())"
    assert python("-c", text, **with_torch).stdout == "tensor([1.], device='cuda:0')\n"


@cpu
def test_cuda_source_is_compiled_only_when_it_is_used(python):
    result = run(python, "import cupy\nk = cupy.RawKernel('oops', 'k')\nprint('made')\nk((1,), (1,), ())")
    assert result.stdout == "made\n"
    assert "CompileException: <k>:1:1: error" in result.stderr


@cpu
def test_every_name_of_the_cupy_stand_in_can_be_imported(python):
    text = """
        import importlib
        from lanewise._stand_ins.cupy.names import MODULES
        for name in MODULES:
            module = importlib.import_module(name)
            print(*(f"{name}.{each}" for each in dir(module) if not hasattr(module, each)), end="")
    """
    result = run(python, text)
    assert (result.stdout, result.stderr) == ("", "")


@cpu
def test_functions_that_cupy_would_compile_are_run_as_they_are(python):
    text = """
        import cupy
        from numba import cuda
        a = cupy.arange(3.0)
        fused = cupy.fuse()(lambda x: cupy.sum(x * x))
        plus = cuda.vectorize(["float64(float64, float64)"])(lambda x, y: x + y)
        print(fused(a), cupy.vectorize(lambda x: x if x > 1 else -x)(a + 1), cupy.asarray(plus(a, a)), float(a[2:]))
    """
    assert run(python, text).stdout == "5.0 [-1.  2.  3.] [0. 2. 4.] 2.0\n"


@cpu
def test_dask_takes_the_stand_in_for_cupy(python):
    text = """
        import cupy, dask, dask.array as da
        from cupyx.scipy import sparse
        with dask.config.set({"array.backend": "cupy"}):
            drawn = da.random.default_rng(1).random(4, chunks=2)
        blocks = da.from_array(cupy.eye(4), chunks=2, asarray=False).map_blocks(sparse.csr_matrix, dtype=float)
        print(type(drawn.compute()), type(blocks.compute()).__module__, (drawn < 1).sum().compute())
    """
    assert run(python, text).stdout == "<class 'cupy.ndarray'> cupyx.scipy.sparse 4\n"
