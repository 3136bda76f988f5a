from typing import Final, TypeVar

import numpy as np
import pytest

import lanewise as lw
from lanewise.pyccel import cuda, device, kernel
from lanewise.pyccel.decorators import inline, low_level, pure, stack_array, template, types

Number = TypeVar("Number", int, float)


@kernel
def scale(a: "float64[:,:]", rows: "int[:]", factor: float):
    i = cuda.blockIdx(1) * cuda.blockDim(1) + cuda.threadIdx(1)
    for j in range(cuda.blockIdx(0) * cuda.blockDim(0) + cuda.threadIdx(0), a.shape[1], cuda.gridDim(0) * 4):
        a[rows[i], j] = product(a[rows[i], j], factor)


@pure
@device
@inline
def product(x: float, y: "double") -> float:
    return x * y


def declared(function):
    return [str(signature) for signature in kernel(function).declared_signatures]


def test_a_kernel_runs_on_host_and_device_arrays_and_may_call_what_follows_it():
    a, rows = cuda.host_empty((4, 21), order="F"), cuda.device_empty(2, "int")
    a[:], rows[0], rows[1] = 1, 3, 1
    scale[(2, 2), (4, 1)](a, rows, 3)
    cuda.synchronize()
    assert isinstance(rows, lw.Array)
    np.testing.assert_array_equal(a, np.repeat([[1], [3], [1], [3]], 21, axis=1))


def test_annotations_declare_the_signature_as_cuda_jit_does():
    twin = lw.kernel("(float64[:, :], int64[:], float64)")(scale.py_func)
    assert [scale.compile(signature).signature for signature in scale.declared_signatures] == list(twin.overloads)
    with pytest.raises(lw.LaunchError, match=r"is declared for \(float64\[:, :\], int64\[:\], float64\)"):
        scale[1, 1](np.zeros((1, 1), np.float32), np.zeros(1, np.int64), 1.0)


def test_every_way_to_write_a_type_is_read():
    def numbers(a: int, b: "real", c: np.float32, d: "bool", e: complex, f: "const int8", g: Final[float]): ...
    def arrays(a: "float32[:, :](order=F)", b: "Final[complex64[:]]", c: "'int32[:]'"): ...
    def unions(a: "int[:] | float[:]", b: int | bool): ...
    def variables(a: "Number[:]", b: Number): ...
    def partly(a: int, b): ...

    assert declared(numbers) == ["(int64, float64, float32, bool, complex128, int8, float64)"]
    assert declared(arrays) == ["(array(float32, 2d, A), array(complex64, 1d, A), array(int32, 1d, A))"]
    assert len(declared(unions)) == 4
    assert declared(variables) == ["(array(int64, 1d, A), int64)", "(array(float64, 1d, A), float64)"]
    assert (declared(partly), declared(lambda: None)) == ([], ["()"])


def test_templates_and_the_types_decorator_work_above_and_below_kernel():
    @template("T", ["float32", int])
    @kernel
    @stack_array("unused")
    @types("T[:]", "T")
    def fill(a, value):
        a[cuda.threadIdx(0)] = value

    for dtype in (np.float32, np.int64):
        a = np.zeros(3, dtype)
        fill[1, 3](a, 7)
        assert (a == 7).all()
    assert len(fill.declared_signatures) == 2


def test_each_misuse_has_its_own_message():
    with pytest.raises(lw.LaunchError, match="product is a device function, which only kernels can call"):
        product(1.0, 2.0)
    with pytest.raises(lw.LaunchError, match=r"no launch configuration\nhelp: write scale\[blocks, threads\]"):
        scale(np.zeros((1, 1)), np.zeros(1, np.int64), 1.0)

    @kernel
    def returns():
        return 7

    def declares_a_result() -> int: ...
    def takes_a_list(a: "list[int]"): ...

    with pytest.raises(lw.CompileError, match="a kernel cannot return a value, but this returns int64"):
        returns[1, 1]()
    with pytest.raises(lw.CompileError, match="a kernel cannot return a value, but declares_a_result is declared"):
        kernel(declares_a_result)
    with pytest.raises(lw.CompileError, match=r"'list\[int\]' of 'a' is not a type") as caught:
        kernel(takes_a_list)[1, 1]([1])
    assert caught.value.line == takes_a_list.__code__.co_firstlineno
    with pytest.raises(lw.CompileError, match=r"threadIdx\(\) expects 0, 1 or 2"):
        kernel(lambda: print(cuda.threadIdx(3)))[1, 1]()


def test_an_annotation_counts_also_where_other_parameters_have_none():
    @kernel
    def store(out, x: "float32"):
        out[0] = x

    out = np.zeros(1)
    store[1, 1](out, 0.1)
    assert out[0] == float(np.float32(0.1))


def test_a_stub_for_code_in_another_language_is_refused():
    with pytest.raises(lw.Error, match="code in another language"):

        @low_level("dgemm")
        def product(a, b):
            pass
