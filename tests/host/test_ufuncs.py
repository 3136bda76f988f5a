import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lanewise import Error, cuda, float32, float64
from lanewise._numba.ufuncs import vectorize


@cuda.vectorize(["int32(int32, int32)", float32(float32, float32), "f8(f8, f8)"], target="cuda")
def add(a, b):
    return a + b


@cuda.guvectorize(["void(f8[:, :], f8[:], f8[:])"], "(m,n), (n) -> (m)")
def product(matrix, vector, out):
    for row in range(matrix.shape[0]):
        out[row] = 0
        for column in range(matrix.shape[1]):
            out[row] += matrix[row, column] * vector[column]


@cuda.guvectorize([(float64[:], float64, float64[:], float64[:])], "(n),()->(),()")
def extremes(row, shift, least, most):
    least[0] = most[0] = row[0] + shift
    for value in row:
        least[0], most[0] = min(least[0], value + shift), max(most[0], value + shift)


def numbers(*shape, dtype=np.float64):
    return np.arange(math.prod(shape)).astype(dtype).reshape(shape)


@pytest.mark.parametrize("place", [np.asarray, cuda.to_device], ids=["host", "device"])
@pytest.mark.parametrize(
    ("left", "right"),
    [((700,), (700,)), ((3, 4, 5), (3, 4, 5)), ((3, 1), (4,)), ((2, 1, 5), (7, 1)), ((), (3, 2)), ((0, 3), (3,))],
)
def test_arguments_broadcast_as_in_numpy(place, left, right):
    a, b = numbers(*left) + 1, 100 * numbers(*right)
    assert_array_equal(np.asarray(add(place(a), place(b))), a + b, strict=True)


def test_strided_arguments_and_lists_are_read_in_order():
    a = numbers(4, 6)
    assert_array_equal(add(a.T[::2], [1.0, 2.0, 3.0, 4.0]), a.T[::2] + [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("left", "right", "dtype"),
    [
        (np.float32([1]), np.float32([2]), np.float32),
        (np.float32([1]), 2.0, np.float32),
        (np.int32([1]), 2, np.int32),
        (np.float32([1]), np.float64(2), np.float32),
        (np.int32([1]), np.int64(2), np.int32),
        (np.int8([1]), np.int8([2]), np.int32),
        (np.int32([1]), 2.0, np.float64),
        (np.float32([1]), np.float64([2]), np.float64),
        (1.0, 2.0, np.float64),
    ],
)
def test_the_closest_signature_that_loses_nothing_is_chosen(left, right, dtype):
    result = add(left, right)
    assert (result.dtype, result.item()) == (dtype, 3)


def test_the_result_is_where_the_arguments_are():
    a = numbers(5)
    assert type(add(a, a)) is np.ndarray
    assert cuda.is_cuda_array(add(a, cuda.to_device(a)))


@pytest.mark.parametrize("place", [np.copy, cuda.to_device], ids=["host", "device"])
def test_the_output_can_be_given_and_can_be_an_input(place):
    a = place(numbers(2, 3))
    assert add(a, a, out=a) is a
    assert add(a, 1, a) is a
    assert_array_equal(np.asarray(a), 2 * numbers(2, 3) + 1)


@pytest.mark.parametrize("place", [np.copy, cuda.to_device], ids=["host", "device"])
def test_an_output_that_overlaps_an_input_gets_numpys_result(place):
    a, m = place(numbers(2000)), place(numbers(40, 40))
    add(a[1:], a[:-1], out=a[1:])
    assert_array_equal(np.asarray(a)[1:], 2 * numbers(1999) + 1)
    add(m, m[:1], out=m)
    assert_array_equal(np.asarray(m), numbers(40, 40) + numbers(40))

    x = place(numbers(40))
    product(m, x, out=x)
    assert_array_equal(np.asarray(x), np.asarray(m) @ numbers(40))


@pytest.mark.parametrize("place", [np.copy, cuda.to_device], ids=["host", "device"])
def test_a_generalized_ufunc_casts_its_inputs_safely_and_its_outputs_within_their_kind(place):
    out = place(np.zeros(3, np.float32))
    product(place(numbers(3, 4, dtype=np.int32)), place(numbers(4, dtype=np.float32)), out=out)
    assert_array_equal(np.asarray(out), numbers(3, 4) @ numbers(4))


def test_an_output_may_leave_out_leading_axes_of_one_element():
    out = np.zeros(3)
    product(numbers(1, 3, 4), numbers(4), out=out)
    assert_array_equal(out, numbers(3, 4) @ numbers(4))


def test_a_writable_input_is_never_a_copy():
    @cuda.guvectorize(["void(f8[:], f8[:])"], "(n)->()", writable_args=("row",))
    def take_first(row, out):
        out[0], row[0] = row[0], -1

    row = numbers(3) + 5
    assert (take_first(row), row[0]) == (5, -1)
    with pytest.raises(TypeError, match="argument 1 is written to"):
        take_first(np.float32([1]))


@pytest.mark.parametrize(
    "call",
    [
        lambda a, stream: add(a, 1, out=a, stream=stream),
        lambda a, stream: product(cuda.to_device(2 * np.eye(4)), a, out=a, stream=stream),
    ],
    ids=["ufunc", "gufunc"],
)
def test_a_call_is_ordered_with_the_stream_of_its_array_on_both_sides(call):
    @cuda.jit
    def slowly_square(a, rounds):
        delay = min(a[cuda.grid(1)] + 1, 1.0)
        for _ in range(rounds):
            delay = math.sqrt(delay)
        a[cuda.grid(1)] = (a[cuda.grid(1)] * delay) ** 2

    theirs, ours = cuda.stream(), cuda.stream()
    a, expected = cuda.to_device(numbers(4), stream=theirs), numbers(4) ** 2
    call(expected, 0)
    slowly_square[1, 4, ours](cuda.to_device(np.ones(4)), 2_000_000)
    slowly_square[1, 4, theirs](a, 500_000)
    call(a, ours)
    slowly_square[1, 4, theirs](a, 0)
    cuda.synchronize()
    assert_array_equal(a.copy_to_host(), expected**2)


def test_a_result_type_is_inferred():
    @cuda.vectorize([(float32,), (float64,)])
    def root(x):
        return math.sqrt(x)

    assert_array_equal(root(np.float32([4, 9])), np.float32([2, 3]), strict=True)


@pytest.mark.parametrize("options", [{}, {"target": "parallel"}, {"identity": 1}])
def test_a_ufunc_for_the_cpu_reduces_from_the_left(options):
    subtract = vectorize(["f8(f8, f8)"], **options)(lambda a, b: a - b)
    assert subtract.reduce(numbers(9)) == options.get("identity", 0) - 36


def test_masked_arrays_are_refused():
    masked = np.ma.array([1.0, 2.0], mask=[True, False])
    for call in lambda: add(masked, 1.0), lambda: add(numbers(2), 1.0, out=masked), lambda: add.reduce(masked):
        with pytest.raises(Error, match="masked arrays"):
            call()


def test_a_binary_ufunc_reduces():
    assert add.reduce(numbers(20_000)) == numbers(20_000).sum()
    with pytest.raises(TypeError, match="empty"):
        add.reduce(numbers(0))


@pytest.mark.parametrize(("matrices", "vectors"), [((), ()), ((5,), ()), ((2, 1), (3,)), ((2, 3), (2, 3))])
def test_a_generalized_ufunc_loops_over_the_leading_axes(matrices, vectors):
    a, x = numbers(*matrices, 3, 4), numbers(*vectors, 4)
    assert_array_equal(product(a, x), (a @ x[..., None])[..., 0], strict=True)


@pytest.mark.parametrize("shape", [(6,), (4, 6), (2, 3, 6)])
def test_a_generalized_ufunc_takes_scalars_and_gives_several(shape):
    a = numbers(*shape)
    least, most = extremes(a, 10)
    assert_array_equal(least, a.min(-1) + 10)
    assert_array_equal(most, a.max(-1) + 10)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: add(numbers(2)), TypeError, "takes 2 inputs"),
        (lambda: add(numbers(2), numbers(3)), ValueError, "broadcast"),
        (lambda: add(numbers(2), 1j), TypeError, r"no signature of add takes \(float64, complex\)"),
        (lambda: add(np.int32([1]), 2**40), ValueError, "1099511627776 does not fit in int32"),
        (lambda: add(numbers(2), 1, out=numbers(1)), ValueError, r"shape must be \(2,\)"),
        (lambda: add(numbers(2), 1, out=np.int32([0, 0])), TypeError, "must hold float64"),
        (lambda: add(numbers(2), 1, out=[0, 0]), TypeError, "must be an array"),
        (lambda: product(numbers(3, 4), numbers(5)), ValueError, "n is 5 in argument 2, and 4 before"),
        (lambda: product(numbers(4), numbers(4)), ValueError, "needs at least 2"),
        (lambda: cuda.vectorize([])(lambda x: x), TypeError, "needs signatures"),
        (lambda: cuda.guvectorize(["void(f8[:])"], "n->")(lambda x: None), ValueError, "expected a layout"),
        (lambda: cuda.guvectorize(["void(f8[:], f8)"], "(n)->()")(lambda x, y: None), TypeError, "does not match"),
    ],
)
def test_a_bad_call_says_what_is_wrong(call, error, message):
    with pytest.raises(error, match=message):
        call()
