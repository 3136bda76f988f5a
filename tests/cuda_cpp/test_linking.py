"""Python kernels call CUDA C++ through `declare_device` and `link=`."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw
from lanewise import cuda, types

SOURCE = Path(__file__).with_name("linked.cu")
ffi = pytest.importorskip("cffi").FFI()


def declare(name, signature, abi="c"):
    return cuda.declare_device(name, signature, link=SOURCE, abi=abi)


def mapped(function, values, dtype=None):
    """`function` of each value, in one block."""

    @cuda.jit
    def apply(a, out):
        out[cuda.threadIdx.x] = function(a[cuda.threadIdx.x])

    out = np.zeros(len(values), dtype or values.dtype)
    apply[1, len(values)](values, out)
    return out


def test_the_kernel_may_name_the_source_and_the_result_comes_through_a_pointer():
    multiply = cuda.declare_device("multiply", "float32(float32, float32)")

    @cuda.jit(device=True)
    def square(x):
        return multiply(x, x)

    @cuda.jit(link=[str(SOURCE)])
    def cube(a):
        i = cuda.grid(1)
        a[i] = multiply(square(a[i]), a[i])

    for kernel in (cube, pickle.loads(pickle.dumps(cube))):
        a = np.arange(4.0)
        kernel[2, 2](a)
        assert_array_equal(a, [0, 1, 8, 27])


def test_a_c_function_returns_its_result():
    assert_allclose(mapped(declare("cube_root", "float64(float64)"), np.array([8.0, -27.0])), [2, -3])


def test_sources_that_are_text_call_each_other_and_keep_their_static_names_apart():
    own = "static __device__ int own() { return %d; }\n"
    first = own % 1 + '__device__ int other(); extern "C" __device__ int both(int x) { return x + own() + other(); }'
    second = own % 10 + "__device__ int other() { return own(); }"
    both = cuda.declare_device("both", "int32(int32)", link=[cuda.CUSource(first), cuda.CUSource(second)], abi="c")
    assert_array_equal(mapped(both, np.int32([100])), [111])


def test_a_tuple_comes_back_and_a_status_is_raised():
    divide = declare("divide", types.UniTuple(types.int32, 2)(types.int32, types.int32), "numba")

    @cuda.jit
    def kernel(a, by):
        a[0], a[1] = divide(a[0], by)

    a = np.int32([17, 0])
    kernel[1, 1](a, 5)
    assert_array_equal(a, [3, 2])
    with pytest.raises(RuntimeError, match=r"divide\(\) returned a status other than 0"):
        kernel[1, 1](a, 0)


def test_pointers_lead_into_global_shared_and_local_arrays():
    sum_row = declare("sum_row", "float32(CPointer(float32), int32)", "numba")
    fill = declare("fill", "void(voidptr, int32, int32)", "numba")

    @cuda.jit
    def kernel(rows, out):
        i = cuda.threadIdx.x
        shared, local = cuda.shared.array((4, 2), np.int32), cuda.local.array(3, np.int32)
        fill(ffi.from_buffer(shared[i]), 2, 100 * i)
        fill(ffi.from_buffer(local[1:]), 2, 1000 * i)
        cuda.syncthreads()
        out[i] = sum_row(ffi.from_buffer(rows[i]), rows.shape[1]) + shared[3 - i, 1] + local[2]

    rows, out = np.arange(12, dtype=np.float32).reshape(4, 3), np.zeros(4)
    kernel[1, 4](rows, out)
    assert_array_equal(out, rows.sum(1) + [302, 1202, 2102, 3002])


def test_an_array_is_passed_as_numbas_fields():
    last_of = declare("last_of", "float64(float64[:])", "numba")

    @cuda.jit
    def kernel(a, out):
        out[0], out[1] = last_of(a[::3]), last_of(a[:1:-1])

    out = np.zeros(2)
    kernel[1, 1](np.arange(8.0), out)
    assert_array_equal(out, [6, 2])


def test_linked_code_has_shared_memory_barriers_and_templates():
    values = np.random.default_rng(0).integers(0, 99, 64, np.int32)
    expected = np.median([np.roll(values, step) for step in (-1, 0, 1)], axis=0)
    assert_array_equal(mapped(declare("median_of_neighbours", "int32(int32)"), values), expected)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [("warp_sum", range(32), [496] * 32), ("prime", [3, 0], [7, 2]), ("fibonacci", [1, 7, 10], [1, 13, 55])],
)
def test_linked_code_has_shuffles_constants_and_recursion(name, values, expected):
    assert_array_equal(mapped(declare(name, "int32(int32)"), np.int32(values)), expected)


def test_halves_are_passed():
    assert_array_equal(mapped(declare("twice_half", "float16(float16)", "numba"), np.float16([1.5])), [3])


def test_the_functions_of_a_kernel_share_variables_that_last_between_launches():
    take_ticket, next_ticket = declare("take_ticket", "uint32()"), declare("next_ticket", "uint32()")

    @cuda.jit
    def kernel(out):
        take_ticket()
        cuda.syncthreads()
        out[0] = next_ticket()

    out = np.zeros(1, np.uint32)
    for expected in (13, 16):
        kernel[1, 3](out)
        assert out[0] == expected


def test_a_pointer_that_went_through_memory_is_followed():
    through_table = declare("through_table", "int32(CPointer(int32), CPointer(int32), int32)")

    @cuda.jit
    def kernel(a, out):
        shared = cuda.shared.array(3, np.int32)
        i = cuda.threadIdx.x
        shared[i] = 50
        out[i] = through_table(ffi.from_buffer(a[1:]), ffi.from_buffer(shared[i:]), i)

    out = np.zeros(3, np.int32)
    kernel[1, 3](np.int32([4, 5]), out)
    assert_array_equal(out, [5, 50, -1])


def test_a_pointer_that_leads_to_no_argument_raises():
    source = cuda.CUSource('extern "C" __device__ int peek(long address) { return *(int*)address; }')
    with pytest.raises(RuntimeError, match="a read through a pointer that is null, freed"):
        mapped(cuda.declare_device("peek", "int32(int64)", link=source, abi="c"), np.int64([4096]))


def test_printf_prints_and_assert_raises(capfd):
    report = declare("report", "void(int32)")

    @cuda.jit
    def kernel(value):
        report(value)

    kernel[1, 1](3)
    cuda.synchronize()
    assert capfd.readouterr().out == "value 003 of seven, 0.43% -5368709120 d do\n"
    assert r'printf("value %03d of %s, %.2f%% %*lld %c %s\n", ' in kernel.source("cuda", 3)
    with pytest.raises(AssertionError, match="value < 7"):  # noqa: PT012
        kernel[1, 1](7)
        cuda.synchronize()


@pytest.mark.parametrize(
    ("name", "signature", "abi", "message"),
    [
        ("absent", "int32(int32)", "c", "define no device function 'absent'"),
        ("prime", "int32(int32)", "numba", r"does not fit prime\(int\): it has 1 parameters, and is given 2"),
        ("prime", "int32(float32)", "c", "'k' is given float32"),
        ("prime", "float32(int32)", "c", "it gives int32, not float32"),
        ("prime", "int32(int32, int32)", "c", r"is declared for \(int32, int32\)"),
    ],
)
def test_a_declaration_that_does_not_fit_is_an_error_at_the_call(name, signature, abi, message):
    with pytest.raises(lw.CompileError, match=message) as caught:
        mapped(declare(name, signature, abi), np.int32([1]))
    assert "= function(a[" in str(caught.value)


@pytest.mark.parametrize(
    ("link", "message"),
    [
        (None, "nothing defines f"),
        ("absent.cu", "there is no file .*absent.cu"),
        (cuda.CUSource("__device__ int f(int x) { return x; }"), 'declare it as extern "C"'),
        (cuda.CUSource('\nextern "C" __device__ int f(int x) { return y; }', "typo.cu"), r"typo.cu:2.*'y'"),
    ],
)
def test_a_source_that_does_not_serve_is_named(link, message):
    with pytest.raises(lw.CompileError, match=message):
        mapped(cuda.declare_device("f", "int32(int32)", link=link, abi="c"), np.int32([1]))


@pytest.mark.cpu
def test_the_checker_reports_at_the_lines_of_the_linked_source():
    fill = declare("fill", "void(CPointer(int32), int32, int32)", "numba")

    @cuda.jit
    def kernel(a, count, step):
        fill(ffi.from_buffer(a[step * cuda.threadIdx.x :]), count, 10 * cuda.threadIdx.x)

    def findings(count, step):
        with lw.check() as report:
            kernel[1, 2](np.zeros(4, np.int32), count, step)
            mapped(declare("median_of_neighbours", "int32(int32)"), np.arange(64, dtype=np.int32))
        return report.findings

    assert not findings(2, 2)
    for kind, (finding,) in {"race": findings(2, 1), "out-of-bounds": findings(2, 3)}.items():
        assert finding.kind == kind
        assert "linked.cu:27" in str(finding)
        assert "items[k] = value + k" in str(finding)
        assert "test_linking.py" in str(finding)


@pytest.mark.cpu
def test_the_checker_speaks_cpp_about_linked_code():
    source = """template <class T> __device__ T at(T (&table)[2][3], int k) { return table[1][k]; }
        extern "C" __device__ int pick(int k) { int table[2][3] = {{1, 2, 3}, {4, 5, 6}}; return at(table, k); }"""
    pick = cuda.declare_device("pick", "int32(int32)", link=cuda.CUSource(source, "pick.cu"), abi="c")
    with lw.check() as report:
        assert mapped(pick, np.int32([-1])) == 3
    (finding,) = map(str, report.findings)
    assert "table[1][-1] is out of bounds: axis 1 has size 3\n  --> pick.cu:1 in at<int>" in finding
    assert "called from pick.cu:2 in pick" in finding


@pytest.mark.cpu
def test_the_inspector_advises_in_cpp_about_linked_code():
    source = """extern "C" __device__ float column(float x) {
        __shared__ float tile[32][32];
        for (int k = 0; k < 32; ++k) tile[threadIdx.x][k] = x * k * 0.1;
        return tile[threadIdx.x][10];
    }"""
    column = cuda.declare_device("column", "float32(float32)", link=cuda.CUSource(source), abi="c")
    with lw.inspect() as profile:
        mapped(column, np.ones(32, np.float32))
    assert "declare it as tile[32][33]" in str(profile)
    assert "Write 0.1f" in " ".join(each.text for each in profile.advice)


def test_the_real_numbas_types_declare_a_function_for_a_debug_build(python):
    if not (numba := Path(sys.prefix, "with-numba")).is_dir():
        pytest.skip("needs numba in .venv/with-numba")
    script = f"""
        import cffi, numpy as np
        from numba import cuda, int32, types
        ffi = cffi.FFI()
        fill = cuda.declare_device("fill", types.void(types.voidptr, int32, int32), link={str(SOURCE)!r})
        @cuda.jit(debug=True)
        def kernel(a):
            fill(ffi.from_buffer(a), 2, 7)
        kernel[1, 1](a := np.zeros(3, np.int32))
        print(a)
    """
    done = python("-m", "lanewise", "run", "main.py", files={"main.py": script}, PYTHONPATH=str(numba))
    assert done.stdout == "[7 8 0]\n", done.stderr
