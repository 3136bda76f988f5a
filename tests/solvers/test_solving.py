import threading

import numpy as np
import pytest
from scipy import sparse
from systems import cg_iterations, chebyshev_residuals, dense, poisson, poisson_bounds, residual, vector

import lanewise as lw
from lanewise import solvers

drivers = pytest.mark.parametrize("driver", ["cpp", "python"])
dtypes = pytest.mark.parametrize(("dtype", "rtol"), [(np.float32, 1e-5), (np.float64, 1e-10)])


def chebyshev(A, b, **options):
    return solvers.chebyshev(A, b, bounds=(1, 50), **options)


methods = pytest.mark.parametrize("method", [solvers.cg, chebyshev])


def same(a, b):
    return (a.x.tobytes(), a.iterations, a.residual, a.reason) == (b.x.tobytes(), b.iterations, b.residual, b.reason)


@dtypes
@pytest.mark.parametrize("preconditioner", [None, "jacobi"])
@pytest.mark.parametrize("method", [solvers.cg, solvers.chebyshev])
@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_both_drivers_give_the_same_solution_with_its_true_residual(kind, method, preconditioner, dtype, rtol):
    A = dense(131, dtype=dtype) if kind == "dense" else poisson(70, dtype)
    b = vector(A.shape[0], dtype)
    cpp, python = (method(A, b, preconditioner=preconditioner, driver=driver) for driver in ("cpp", "python"))
    assert (cpp.converged, cpp.reason, type(cpp.x), cpp.x.dtype) == (True, "", np.ndarray, dtype)
    assert cpp.residual == pytest.approx(residual(A, cpp.x, b), rel=1e-3)
    assert cpp.residual <= rtol * np.linalg.norm(b)
    assert same(cpp, python)


@drivers
@pytest.mark.parametrize("rtol", [1e-1, 1e-3, 1e-6, 1e-9])
def test_cg_counts_the_iterations_of_the_textbook_method(driver, rtol):
    for A in (dense(131), poisson(70)):
        b = vector(A.shape[0])
        assert solvers.cg(A, b, rtol=rtol, driver=driver).iterations == cg_iterations(A, b, rtol)


def test_chebyshev_follows_its_polynomials():
    A, b = dense(131), vector(131)
    result = chebyshev(A, b, rtol=1e-6, history=True)
    expected = chebyshev_residuals(A, b, (1, 50), result.iterations)
    np.testing.assert_allclose(result.history, expected, rtol=1e-6)
    assert expected[-1] <= 1e-6 * expected[0] < min(expected[:-1])


@drivers
@methods
def test_iterations_that_were_queued_after_the_last_change_nothing(method, driver):
    A, b = dense(131), vector(131)
    free = method(A, b, driver=driver)
    assert same(free, method(A, b, maxiter=free.iterations, driver=driver))
    short = method(A, b, maxiter=free.iterations - 1, driver=driver)
    assert (short.converged, short.iterations) == (False, free.iterations - 1)
    assert "too few iterations" in short.reason
    assert short.residual == pytest.approx(residual(A, short.x, b), rel=1e-3)


def test_jacobi_undoes_a_bad_scaling():
    scale = sparse.diags_array(np.logspace(0, 2, 400))
    A, b = (scale @ poisson(20) @ scale).tocsr(), vector(400)
    plain = solvers.cg(A, b, rtol=1e-8)
    for matrix in (A, A.toarray()):
        result = solvers.cg(matrix, b, rtol=1e-8, preconditioner="jacobi")
        assert result.iterations == cg_iterations(A, b, 1e-8, 1 / A.diagonal()) < plain.iterations / 5


@methods
@pytest.mark.parametrize(("dtype", "power"), [(np.float64, 900), (np.float32, 90)])
def test_the_size_of_b_only_scales_the_answer(method, dtype, power):
    A, b = dense(131, dtype=dtype), vector(131, dtype)
    usual = method(A, b)
    for exponent in (-power, power):
        result = method(A, np.ldexp(b, exponent))
        assert (result.converged, result.iterations) == (True, usual.iterations)
        np.testing.assert_array_equal(result.x, np.ldexp(usual.x, exponent))


@pytest.mark.parametrize(("dtype", "factor"), [(np.float64, 1e200), (np.float32, 1e20)])
def test_the_size_of_the_matrix_does_not_matter(dtype, factor):
    for scale in (factor, 1 / factor):
        assert solvers.cg(dense(131, dtype=dtype) * dtype(scale), vector(131, dtype)).converged


def test_atol_is_a_floor_under_the_tolerance():
    A, b = dense(131), vector(131)
    assert same(solvers.cg(A, b, atol=1e-3 * np.linalg.norm(b)), solvers.cg(A, b, rtol=1e-3))


@drivers
@methods
@pytest.mark.parametrize("x0", [None, vector(131)])
def test_a_zero_b_gives_zero_at_once(method, driver, x0):
    result = method(dense(131), np.zeros(131), x0=x0, driver=driver)
    assert (result.converged, result.iterations, result.residual, result.x.any()) == (True, 0, 0, False)


@drivers
@methods
def test_a_start_is_used_and_left_unchanged(method, driver):
    A, b = dense(131), vector(131)
    cold = method(A, b)
    assert method(A, b, x0=cold.x, driver=driver).iterations == 0
    x0 = method(A, b, rtol=1e-5).x
    kept = x0.copy()
    warm = method(A, b, x0=x0, driver=driver)
    assert warm.converged
    assert warm.iterations < 0.7 * cold.iterations
    unmoved = method(A, b, x0=x0, maxiter=0, driver=driver)
    assert (unmoved.converged, unmoved.iterations) == (False, 0)
    assert not np.shares_memory(unmoved.x, x0)
    np.testing.assert_array_equal([x0, unmoved.x], [kept, kept])


def test_a_start_that_is_far_off_still_reaches_the_tolerance():
    A, b = dense(131), vector(131)
    result = solvers.cg(A, b, x0=1e14 * vector(131, seed=2))
    assert result.converged
    assert residual(A, result.x, b) <= 1e-10 * np.linalg.norm(b)


@pytest.mark.parametrize("method", [solvers.cg, solvers.chebyshev])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n", [0, 1, 2])
def test_the_smallest_systems_are_solved(method, form, n):
    result = method(form(4 * np.eye(n)), np.ones(n))
    assert result.converged
    np.testing.assert_allclose(result.x, np.full(n, 0.25))


def test_equal_bounds_solve_a_multiple_of_the_identity_in_one_step():
    assert solvers.chebyshev(4 * np.eye(9), np.ones(9), (4, 4)).iterations == 1


def test_float32_converges_only_if_the_true_residual_does():
    A, b = poisson(70, np.float32), np.ones(4900, np.float32)
    reached = solvers.cg(A, b, rtol=3e-5, history=True)
    assert reached.converged
    assert residual(A, reached.x, b) <= 3e-5 * 70
    assert reached.history[:-1].min() <= 3e-5 * 70, "the estimate should have met the tolerance too early"
    stuck = solvers.cg(A, b, rtol=1e-8)
    assert (stuck.converged, stuck.reason.split(":")[0]) == (False, "stagnation")
    assert stuck.residual == pytest.approx(residual(A, stuck.x, b), rel=1e-6)
    assert stuck.iterations < 1000


@dtypes
def test_a_tolerance_of_zero_runs_every_iteration(dtype, rtol):
    result = solvers.cg(dense(131, dtype=dtype), vector(131, dtype), rtol=0, maxiter=700)
    assert (result.iterations, result.reason.split(":")[0]) == (700, "too few iterations")
    assert result.residual < rtol


@drivers
@pytest.mark.parametrize("preconditioner", [None, "jacobi"])
@pytest.mark.parametrize("n", [131, 5000])
def test_a_matrix_that_is_not_positive_definite_is_a_breakdown(driver, preconditioner, n):
    for diagonal in (np.zeros(n), -np.ones(n), np.linspace(-1, 2, n)):
        result = solvers.cg(sparse.diags_array(diagonal), np.ones(n), driver=driver, preconditioner=preconditioner)
        assert (result.converged, result.reason.split(":")[0]) == (False, "breakdown")
        assert result.iterations < 10
        assert np.isfinite(result.x).all()


@methods
@pytest.mark.parametrize("poison", [np.nan, np.inf])
@pytest.mark.parametrize("where", ["A", "b", "x0"])
def test_a_nan_or_an_infinity_stops_the_solve(method, poison, where):
    inputs = {"A": dense(131), "b": vector(131), "x0": np.zeros(131) if where == "x0" else None}
    inputs[where].flat[5] = poison
    result = method(**inputs)
    assert not result.converged
    assert "not finite" in result.reason or "breakdown" in result.reason or "diverged" in result.reason
    assert result.iterations <= 1


@drivers
@pytest.mark.parametrize("bounds", [(1, 20), (0, 50), (-1, 50), (50, 1), (1, np.inf), (np.nan, 50)])
def test_wrong_bounds_are_named(driver, bounds):
    result = solvers.chebyshev(dense(131), vector(131), bounds, driver=driver)
    assert not result.converged
    assert "bounds" in result.reason
    assert result.iterations < 20


def test_estimated_bounds_enclose_the_spectrum_closely():
    for A, (smallest, largest) in ((dense(131), (1, 50)), (poisson(70, np.float32), poisson_bounds(70))):
        low, high = solvers.estimate_bounds(A)
        assert 0.85 * smallest < low <= smallest
        assert largest <= high < 1.05 * largest
    assert np.isnan(solvers.estimate_bounds(-dense(131))).all()
    assert "positive definite" in solvers.chebyshev(-dense(131), vector(131)).reason


def test_chebyshev_gets_enough_iterations_for_a_small_hard_system():
    assert solvers.chebyshev(dense(9, condition=1e4), vector(9), (1, 1e4)).converged


@methods
def test_the_layout_of_the_arrays_does_not_change_the_answer(method):
    A, b = dense(131), vector(131)
    expected = method(A, b)
    unaligned = np.zeros(A.nbytes + 1, np.uint8)[1:].view(A.dtype).reshape(A.shape)
    unaligned[:] = A
    frozen = A.copy()
    frozen.flags.writeable = False
    for matrix in (np.asfortranarray(A), np.repeat(A, 2, axis=1)[:, ::2], unaligned, frozen, A.tolist()):
        assert same(method(matrix, b[::-1].copy()[::-1]), expected)


def test_every_sparse_format_is_taken_and_left_unchanged():
    A, b = poisson(20), vector(400)
    order = np.concatenate([np.arange(end - 1, start - 1, -1) for start, end in zip(A.indptr, A.indptr[1:])])
    repeated = sparse.csr_array((np.repeat(A.data[order] / 2, 2), np.repeat(A.indices[order], 2), 2 * A.indptr))
    wide = A.copy()
    wide.indices, wide.indptr = A.indices.astype(np.int64), A.indptr.astype(np.int64)
    kept = repeated.indices.copy()
    expected = solvers.cg(A, b, preconditioner="jacobi")
    for matrix in (repeated, wide, sparse.csr_matrix(A), *map(A.asformat, ["csc", "coo", "dia", "bsr", "lil", "dok"])):
        result = solvers.cg(matrix, b, preconditioner="jacobi")
        assert result.iterations == expected.iterations
        np.testing.assert_allclose(result.x, expected.x, rtol=1e-9)
    np.testing.assert_array_equal(repeated.indices, kept)


def test_empty_rows_are_fine_if_b_is_zero_there():
    A, b = (
        sparse.block_diag([sparse.csr_array((3, 3)), poisson(20), sparse.csr_array((2, 2))]),
        np.pad(vector(400), (3, 2)),
    )
    assert solvers.cg(A, b, preconditioner="jacobi").converged


@drivers
@pytest.mark.parametrize("A", [dense(131), poisson(20)], ids=["dense", "sparse"])
def test_device_arrays_give_a_device_array(driver, A):
    queue, b = lw.Queue(), vector(A.shape[0])
    on_device = queue.to_device(b / 2)
    solvers.axpby(2, on_device, 0, on_device)
    result = solvers.cg(solvers.to_device(A, queue), on_device, driver=driver)
    assert (type(result.x), result.x.device) == (lw.Array, queue.device)
    np.testing.assert_array_equal(result.x.copy_to_host(), solvers.cg(A, b).x)
    np.testing.assert_array_equal(on_device.copy_to_host(), b)


def test_threads_can_solve_on_one_queue_at_once():
    A, b, results = poisson(20), vector(400), []
    expected = solvers.cg(A, b)

    def solve(driver):
        results.extend(solvers.cg(A, b, driver=driver) for _ in range(10))

    threads = [threading.Thread(target=solve, args=[driver]) for driver in ("cpp", "python", "python")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [same(result, expected) for result in results] == [True] * 30


@pytest.mark.cpu
def test_the_number_of_workers_does_not_change_a_bit(python):
    script = """
        import numpy as np
        from lanewise import solvers
        A = np.diag(np.arange(1.0, 701)) + 0.1
        print(solvers.cg(A, np.cos(np.arange(700.0))).x.tolist())
    """
    outputs = {python("main.py", files={"main.py": script}, LANEWISE_THREADS=count).stdout for count in "15"}
    assert len(outputs) == 1
    assert outputs.pop().count(",") == 699


def broken(**fields):
    A = poisson(3)
    return solvers.CsrMatrix(A.data, A.indices, A.indptr, A.shape)._replace(**fields)


@pytest.mark.parametrize("method", [solvers.cg, solvers.chebyshev])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"A": np.ones((9, 8))}, r"A must have the shape \(9, 9\), but has \(9, 8\)"),
        ({"A": np.ones(9)}, "A must have the shape"),
        ({"A": sparse.csr_array((9, 8))}, "A must be square"),
        ({"A": poisson(2)}, "A has 4 rows, but b has 9"),
        ({"A": np.eye(9, dtype=int)}, "A must hold float32 or float64, but holds int64"),
        ({"A": np.eye(9, dtype=complex), "b": np.ones(9, complex)}, "but holds complex128"),
        ({"A": np.eye(9, dtype=np.float32)}, "A holds float32 and b holds float64"),
        ({"A": None}, "A must be an array of numbers"),
        ({"A": broken(indices=poisson(3).indices + 1)}, r"indices\[\d+\] is outside its 9 columns"),
        ({"A": broken(indices=poisson(3).indices - 1)}, r"indices\[0\] is outside"),
        ({"A": broken(indptr=poisson(3).indptr[::-1])}, "indptr must not decrease"),
        ({"A": broken(indptr=poisson(3).indptr + 1)}, "indptr ends at 34, but A has 33"),
        ({"A": broken(indices=poisson(3).data)}, "must hold the same integers"),
        ({"b": np.ones((9, 1))}, "b must be a vector"),
        ({"b": "ones"}, "b must be an array of numbers"),
        ({"x0": np.ones(8)}, "x0 must have the shape"),
        ({"x0": np.ones(9, np.float32)}, "x0 holds float32"),
        ({"rtol": -1}, "rtol must be finite and not negative"),
        ({"atol": np.nan}, "atol must be finite"),
        ({"maxiter": -1}, "maxiter must not be negative"),
        ({"maxiter": 2.5}, "maxiter an integer"),
        ({"driver": "c"}, "driver must be 'cpp' or 'python'"),
        ({"preconditioner": "ilu"}, "preconditioner must be None or 'jacobi'"),
    ],
)
def test_wrong_input_raises_before_any_work(method, changes, message):
    tasks = []
    with lw.trace.subscribe(tasks.append, types=["task_begin"]), pytest.raises(lw.LaunchError, match=message):
        method(**{"A": np.eye(9), "b": np.ones(9)} | changes)
    assert not tasks


@pytest.mark.parametrize("bounds", [1, (1,), (1, 2, 3), ("low", "high")])
def test_bounds_that_are_not_two_numbers_raise(bounds):
    with pytest.raises(lw.LaunchError, match="bounds must be two numbers"):
        solvers.chebyshev(np.eye(9), np.ones(9), bounds)


@drivers
def test_a_long_solve_replays_a_graph(driver):
    tasks = []
    with lw.trace.subscribe(tasks.append, types=["task_begin"]):
        result = solvers.cg(poisson(70), vector(4900), driver=driver)
    assert "graph replay" in {task.name for task in tasks}
    assert len(tasks) < result.iterations


@pytest.mark.cpu
def test_the_kernels_pass_the_checker():
    with lw.check(nonfinite=True) as report:
        for A in (dense(131), poisson(70)):
            b = vector(A.shape[0])
            solvers.cg(A, b, x0=b, maxiter=6, preconditioner="jacobi", history=True)
            solvers.cg(-A, b, driver="python")
            solvers.chebyshev(A, b, (1, 50), rtol=0.5)
    assert not report.findings


@pytest.mark.opencl
@pytest.mark.parametrize("A", [dense(131), poisson(70)], ids=["dense", "sparse"])
@pytest.mark.parametrize("method", [solvers.cg, solvers.chebyshev])
def test_opencl_agrees_with_the_cpu(method, A):
    b = vector(A.shape[0])
    expected = method(A, b, rtol=1e-6, preconditioner="jacobi", queue=lw.Queue("cpu"))
    result = method(A, b, rtol=1e-6, preconditioner="jacobi")
    assert (result.converged, result.iterations) == (True, expected.iterations)
    np.testing.assert_allclose(result.x, expected.x, atol=1e-8)


@pytest.mark.opencl
def test_arrays_on_another_device_are_refused():
    with pytest.raises(lw.LaunchError, match="b is on cpu, but the solver runs on opencl"):
        solvers.cg(np.eye(9), lw.Queue("cpu").to_device(np.ones(9)), queue=lw.Queue())


def test_saved_kernels_drive_the_cpp_solver_for_every_type(tmp_path, monkeypatch):
    solvers.save_kernels(tmp_path / "solvers.lwk")
    loaded = lw._core.solver_driver(lw.load_kernels(tmp_path / "solvers.lwk"))
    wide = broken(indices=poisson(3).indices.astype(np.int64), indptr=poisson(3).indptr.astype(np.int64))
    systems = [(dense(9), vector(9)), (poisson(3, np.float32), vector(9, np.float32)), (wide, vector(9))]
    live = [solvers.cg(*system, preconditioner="jacobi") for system in systems]
    monkeypatch.setattr(solvers._solve, "_cpp_driver", lambda: loaded)
    assert all(same(solvers.cg(*system, preconditioner="jacobi"), result) for system, result in zip(systems, live))


@pytest.mark.gpu
@pytest.mark.parametrize("A", [dense(131), poisson(70)], ids=["dense", "sparse"])
def test_cupys_arrays_are_solved_in_place(A):
    cupy = pytest.importorskip("cupy")
    from cupyx.scipy.sparse import csr_matrix

    b = vector(A.shape[0])
    result = solvers.cg(csr_matrix(A) if sparse.issparse(A) else cupy.asarray(A), cupy.asarray(b))
    np.testing.assert_array_equal(cupy.asarray(result.x).get(), solvers.cg(A, b).x)
