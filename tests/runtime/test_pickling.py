import copy
import pickle
import threading

import numpy as np
import pytest
from runtime_kernels import copy_1d

import lanewise as lw
from lanewise import cuda, float32, sycl


def round_trip(value):
    return pickle.loads(pickle.dumps(value))


def first_of(kernel):
    out = np.zeros(1)
    kernel[1, 1](out)
    return out[0]


def storing(value):
    @cuda.jit
    def store(out):
        out[0] = value

    return store


def test_a_kernel_of_a_module_is_pickled_by_name():
    assert pickle.loads(pickle.dumps(copy_1d)) is copy_1d


def plain_function(a):
    a[0] = 3


def test_any_other_kernel_is_pickled_with_its_function_and_options():
    twin = pickle.loads(pickle.dumps(cuda.jit("void(float64[:])", fastmath=True)(plain_function)))
    a = np.zeros(1)
    twin[1, 1](a)
    assert (a[0], twin.options["fastmath"], twin.declared_signatures) == (3, True, ["void(float64[:])"])


def test_a_closure_takes_its_values_along_and_is_typed_once_however_often_it_arrives():
    two, three = storing(2), storing(3)
    assert [first_of(round_trip(kernel)) for kernel in (two, three, two)] == [2, 3, 2]
    assert round_trip(two) is round_trip(two)
    assert first_of(round_trip(round_trip(three))) == 3


def test_recursive_device_functions_and_types_arrive():
    @cuda.jit("int64(int64)", device=True)
    def factorial(n):
        return 1 if n == 0 else n * factorial(n - 1)

    pair, element = cuda.float32x2, float32

    @cuda.jit("void(float64[:])")
    def compute(out):
        out[0] = pair(1, element(factorial(5))).y

    assert first_of(round_trip(compute)) == 120


def test_a_launch_configuration_arrives_unless_it_names_a_queue():
    @sycl.kernel
    def group_sizes(out):
        out[sycl.get_global_id(0), sycl.get_global_id(1)] = sycl.get_local_size(1)

    out = np.zeros((2, 6))
    round_trip(group_sizes[(2, 6), (1, 3)])(out)
    assert (out == 3).all()
    launcher = round_trip(copy_1d[(2, 3), 32, 0, 64])
    assert (launcher.kernel, launcher.griddim, launcher.blockdim, launcher.sharedmem) == (
        copy_1d,
        (2, 3, 1),
        (32, 1, 1),
        64,
    )
    with pytest.raises(TypeError, match="names a queue"):
        pickle.dumps(copy_1d[1, 1, lw.Queue()])


def test_a_ufunc_arrives_though_it_has_run():
    @cuda.vectorize(["float64(float64, float64)"])
    def add(x, y):
        return x + y

    assert add.reduce(add(np.ones(3), 1)) == 6
    assert round_trip(add).reduce(round_trip(add)(np.ones(3), 2)) == 9


def test_each_arrival_gets_its_own_copy_of_a_captured_device_array():
    counter = cuda.to_device(np.zeros(1))

    @cuda.jit
    def count(out):
        counter[0] += 1
        out[0] = counter[0]

    assert [first_of(round_trip(count)) for _ in range(2)] == [1, 1]


def test_a_captured_value_that_cannot_be_pickled_is_named():
    with pytest.raises(pickle.PicklingError, match=r"store captures a value that cannot be pickled.*lock"):
        pickle.dumps(storing(threading.Lock()))


def test_a_pickle_of_another_python_is_refused():
    load, (format_, *rest) = storing(1).__reduce__()
    with pytest.raises(pickle.UnpicklingError, match=r"under Python 3\.9"):
        load((format_[0], 3, 9), *rest)


def test_a_kernel_is_its_own_copy_as_a_function_is():
    kernel = storing(1)
    assert copy.copy(kernel) is copy.deepcopy(kernel) is kernel


@pytest.mark.parametrize("duplicate", [round_trip, copy.copy, copy.deepcopy])
@pytest.mark.parametrize("dtype", ["f4", "i2, f8"])
def test_a_device_array_is_pickled_and_copied_by_value(duplicate, dtype):
    host = np.asfortranarray(np.arange(6).reshape(2, 3).astype(dtype))
    original = cuda.to_device(host)
    twin = duplicate(original)
    original[...] = np.zeros((), dtype)
    assert (twin.device, twin.strides) == (original.device, host.strides)
    np.testing.assert_array_equal(twin.copy_to_host(), host)


def test_an_array_of_a_device_that_is_missing_here_goes_to_the_default_one():
    load, (contents, _) = cuda.to_device(np.ones(2)).__reduce__()
    assert load(contents, "cuda:99").device == lw.Device()


def test_an_error_arrives_with_its_line():
    with pytest.raises(lw.CompileError) as caught:
        first_of(storing({}))
    error = round_trip(caught.value)
    assert (type(error), str(error), error.line) == (lw.CompileError, str(caught.value), caught.value.line)


# Workers have no file for the cell, and do not run what is under the guard.
PROGRAM = """
    import linecache
    import numpy as np
    from lanewise import cuda

    CELL = '''
    import collections, enum, math

    class Mode(enum.IntEnum):
        TWICE = 2

    Point = collections.namedtuple("Point", "x y")
    ORIGIN, TABLE = Point(1, 2), np.array([100.0, 200.0])

    def plain(x):
        return math.floor(x) * Mode.TWICE

    @cuda.jit(device=True)
    def helper(x):
        return plain(x) + ORIGIN.y

    @cuda.jit
    def from_cell(a):
        a[0] = helper(a[0]) + TABLE[1]
    '''

    @cuda.jit
    def from_main(a):
        a[0] += AMOUNT

    def scaling(factor):
        @cuda.jit
        def closure(a):
            a[0] *= factor
        return closure

    def task(kernel, a):
        kernel[1, 1](a)
        return a

    if __name__ == "__main__":
        AMOUNT = 5
        linecache.cache["<cell 1>"] = (len(CELL), None, CELL.splitlines(True), "<cell 1>")
        exec(compile(CELL, "<cell 1>", "exec"))
        kernels = [from_main, scaling(3), from_cell]
        tasks = [(kernel, cuda.to_device(np.full(1, 10.5))) for kernel in kernels]
        task(from_main, np.zeros(1))
"""
RESULTS = "[15.5, 31.5, 222.0]\n"


@pytest.mark.cpu
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_kernels_of_a_script_a_closure_and_a_notebook_run_in_a_pool(python, method):
    rest = f"""
        import multiprocessing
        with multiprocessing.get_context("{method}").Pool(1) as pool:
            print([float(a[0]) for a in pool.starmap(task, tasks)])
    """
    result = python("main.py", files={"main.py": PROGRAM + rest})
    assert result.stdout == RESULTS, result.stderr


@pytest.mark.cpu
def test_kernels_of_a_script_a_closure_and_a_notebook_run_on_a_dask_worker(python):
    pytest.importorskip("distributed")
    rest = """
        from distributed import Client
        with Client(n_workers=1, threads_per_worker=3, host="127.0.0.1", dashboard_address=None) as client:
            print([float(a[0]) for a in client.gather([client.submit(task, *each) for each in tasks])])
    """
    result = python("main.py", files={"main.py": PROGRAM + rest})
    assert result.stdout == RESULTS, result.stderr
