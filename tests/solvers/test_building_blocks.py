import numpy as np
import pytest
from scipy import sparse
from systems import vector

import lanewise as lw
from lanewise import solvers

dtypes = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def whole_numbers(shape, dtype, seed=0):
    """Their sums are exact, in any order."""
    return np.random.default_rng(seed).integers(-9, 10, shape).astype(dtype)


@dtypes
@pytest.mark.parametrize(("rows", "columns"), [(0, 9), (9, 0), (1, 33), (37, 1001), (1503, 40)])
def test_the_products_match_numpy(dtype, rows, columns):
    A, x = whole_numbers((rows, columns), dtype), whole_numbers(columns, dtype)
    A[::3] = 0
    for product, matrix in ((solvers.gemv, A), (solvers.sparse_gemv, sparse.csr_array(A))):
        out = np.full(rows, np.nan, dtype)
        product(matrix, x, out).wait()
        np.testing.assert_array_equal(out, A @ x)


def test_gemv_takes_any_strides():
    A, x, out = whole_numbers((40, 60), float), whole_numbers(40, float), np.zeros(60)
    solvers.gemv(A.T[::2], x[::-1], out[::2]).wait()
    np.testing.assert_array_equal(out.reshape(30, 2).T, [A.T[::2] @ x[::-1], np.zeros(30)])


@dtypes
@pytest.mark.parametrize("n", [0, 1, 4097, 1_100_003])
def test_the_vector_operations_match_numpy(dtype, n):
    x, y = whole_numbers(n, dtype), whole_numbers(n, dtype, seed=1)
    difference, mixed, products = np.empty_like(x), y.copy(), np.full(2, np.nan)
    solvers.sub(x, y, difference)
    solvers.axpby(2, x, -0.5, mixed)
    solvers.dot(x, y, products[:1])
    solvers.squared_norm(x, products[1:]).wait()
    np.testing.assert_array_equal([difference, mixed], [x - y, 2 * x - y / 2])
    np.testing.assert_array_equal(products, [x.astype(float) @ y, x.astype(float) @ x])


def test_axpby_does_not_read_y_if_its_factor_is_zero():
    y = np.full(9, np.nan)
    solvers.axpby(3, np.ones(9), 0, y).wait()
    assert (y == 3).all()


def chain(queue, other):
    """y = (x.x) x + y, where y = Ax, with the scalar left on the device."""
    x, y, scalar = queue.to_device(np.ones(5000)), queue.empty(5000, float), queue.empty((), float)
    A = solvers.to_device(sparse.diags_array(np.arange(5000.0)), queue)
    product = solvers.sparse_gemv(A, x, y, queue=queue)
    norm = solvers.squared_norm(x, scalar, queue=queue)
    event = solvers.axpby(scalar, x, 1, y, queue=other, depends=[product, norm])
    assert isinstance(event, lw.Event)
    event.wait()
    np.testing.assert_array_equal(y.copy_to_host(), 5000 + np.arange(5000))


@pytest.mark.parametrize("device", lw.devices(), ids=str)
def test_events_order_the_blocks_across_queues(device):
    chain(lw.Queue(device), lw.Queue(device))


@pytest.mark.cpu
def test_the_blocks_pass_the_checker():
    with lw.check() as report:
        chain(lw.Queue(), lw.Queue())
        solvers.gemv(np.ones((37, 50)), np.ones(50), np.empty(37)).wait()
    assert not report.findings


def test_the_blocks_can_be_captured():
    queue = lw.Queue()
    x, scalar = queue.to_device(np.ones(4)), queue.empty(1, float)
    with queue.capture() as graph:
        solvers.squared_norm(x, scalar)
        solvers.axpby(scalar, x, 0, x)
    graph.replay()
    graph.replay().wait()
    assert (x.copy_to_host() == 4 * 64).all()


x = vector(9)


@pytest.mark.parametrize(
    ("block", "arguments", "message"),
    [
        (solvers.gemv, (np.ones((9, 8)), x, x.copy()), r"x must have \(8,\), but has \(9,\)"),
        (solvers.gemv, (np.ones((9, 9)), x, x[:]), "out must not overlap x"),
        (solvers.gemv, (np.ones((9, 9), np.float32), x, x.copy()), "A has float32, x has float64"),
        (solvers.gemv, (sparse.eye_array(9), x, x.copy()), "use sparse_gemv"),
        (solvers.sparse_gemv, (np.eye(9), x, x.copy()), "use gemv"),
        (solvers.sub, (x, x, x[:8]), "x has 9, y has 9, out has 8"),
        (solvers.axpby, (x, x, 1, x), "a must be an array of one element"),
        (solvers.dot, (x, x, 0.0), "out must be an array of one element"),
        (solvers.squared_norm, (np.arange(9), x[:1]), "x must hold float32 or float64, but holds int64"),
    ],
)
def test_wrong_arguments_are_named(block, arguments, message):
    with pytest.raises(lw.LaunchError, match=message):
        block(*arguments)
