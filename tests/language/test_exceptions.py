"""What Python would raise, a kernel raises, with no option."""

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda

from .support import run


@pytest.mark.usefixtures("also_on_opencl")
def test_a_failed_assert_ends_its_thread_and_is_raised_by_the_next_wait():
    @cuda.jit
    def k(out):
        i = cuda.grid(1)
        assert i != 1, "not one"
        cuda.syncthreads()
        out[i] = 1

    out = cuda.to_device(np.zeros(3))
    k[1, 3](out)
    with pytest.raises(AssertionError, match="not one"):
        cuda.synchronize()
    assert out.copy_to_host().tolist() == [1, 0, 1]


def test_only_the_replay_that_fails_raises_after_many_launches_that_could_have():
    @cuda.jit
    def k(a, n):
        assert a[0] < n
        a[0] += 1

    queue, a = lw.Queue(), cuda.to_device(np.zeros(1))
    for threads in range(1, 200):
        k[1, threads, queue](cuda.to_device(np.zeros(1), stream=queue), 10_000)
    with queue.capture() as graph:
        k[1, 1, queue](a, 2)
    graph.replay()
    graph.replay()
    queue.wait()
    graph.replay()
    with pytest.raises(AssertionError, match="in kernel k, launched at"):
        queue.wait()
    queue.wait()
    assert a.copy_to_host()[0] == 2


class BadValueError(Exception):
    pass


def validate(x):
    if x < 0:
        raise BadValueError("negative", 3)
    return x


@pytest.mark.usefixtures("also_on_opencl")
@pytest.mark.parametrize("debug", [False, True])
def test_a_device_function_raises_the_programs_own_exception(debug):
    def k(out, x):
        out[0] = validate(x)

    assert run(k, 2, debug=debug)[0] == 2
    with pytest.raises(BadValueError, match="negative"):
        run(k, -2, debug=debug)


def test_a_saved_kernel_raises(tmp_path):
    @cuda.jit("void(int64)")
    def k(n):
        if n:
            raise KeyError("no such thing")

    lw.save_kernels(tmp_path / "k.lwk", k)
    lw.load_kernels(tmp_path / "k.lwk")["k"][1, 1](1)
    with pytest.raises(KeyError, match="no such thing"):
        cuda.synchronize()


def test_python_dash_o_drops_asserts_and_keeps_raises(python):
    script = """
        import numpy as np
        from lanewise import cuda

        @cuda.jit
        def k(a):
            assert cuda.atomic.add(a, 0, 1) > 0
            a[1] = __debug__
            raise ValueError

        a = np.ones(2)
        a[0] = 0
        try:
            k[1, 1](a)
        except ValueError:
            print(a)
    """
    assert python("-O", "k.py", files={"k.py": script}).stdout == "[0. 0.]\n"


def copy_of_another_length(out, n):
    out[:] = out[: n + 1]


def update_of_another_length(out, n):
    out += out[: n + 1]


def items_of_another_count(out, n):
    out[:n] = 1, 2, 3


def unpacking_of_another_count(out, n):
    out[0], out[1], out[2] = out[:n]


def reshape_to_another_size(out, n):
    out.reshape(n, 3)[0, 0] = 1


def range_with_no_step(out, n):
    for i in range(0, 4, n - 2):
        out[i] = 1


def slice_with_no_step(out, n):
    out[:: n - 2] = 1


def maximum_of_nothing(out, n):
    out[0] = out[n:n].max() + max(out[n:n])


def item_of_several(out, n):
    out[0] = out[:n].item()


def index_past_a_tuple(out, n):
    out[0] = (1, 2)[n]


def index_before_a_range(out, n):
    out[0] = range(1)[-n]


def none_as_a_number(out, n):
    out[0] = 1 + (None if n else 5)


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (copy_of_another_length, ValueError),
        (update_of_another_length, ValueError),
        (items_of_another_count, ValueError),
        (unpacking_of_another_count, ValueError),
        (reshape_to_another_size, ValueError),
        (range_with_no_step, ValueError),
        (slice_with_no_step, ValueError),
        (maximum_of_nothing, ValueError),
        (item_of_several, ValueError),
        (index_past_a_tuple, IndexError),
        (index_before_a_range, IndexError),
        (none_as_a_number, TypeError),
    ],
)
def test_an_operation_that_has_no_result_raises_as_in_python(function, error):
    with pytest.raises(error):
        function(np.zeros(8), 2)
    with pytest.raises(error, match=f"in {function.__name__}"):
        run(function, 2)


def test_a_test_that_cannot_fail_leaves_no_code():
    @cuda.jit
    def k(out):
        stride = cuda.blockDim.x * cuda.gridDim.x
        for i in range(cuda.grid(1), out.size, stride):
            for axis in range(3):
                out[i] += (1, 2, 4)[axis]

    assert "fault" not in k.source("cuda", np.zeros(8))


def test_values_that_may_be_none_compare_without_raising():
    def k(out, n):
        x, y, z = None if n else 1, None if n else 2, 3 if n else None
        out[:5] = x == y, x is y, x != z, isinstance(x, int), isinstance(z, int)

    assert run(k, 1)[:5].tolist() == [1, 1, 1, 0, 1]
    assert run(k, 0)[:5].tolist() == [0, 0, 1, 1, 0]


@pytest.mark.parametrize("zero", [0, 0.0, 0j])
def test_debug_raises_on_division_by_zero(zero):
    def k(out, zero):
        out[0] = abs(1 / zero)

    with pytest.raises(ZeroDivisionError):
        run(k, zero, debug=True)
