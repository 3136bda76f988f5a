"""Arrays as users have them, on every path that takes one."""

import contextlib

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from runtime_kernels import add_one, copy_2d

import lanewise as lw
from lanewise import cuda


class Tagged(np.ndarray):
    pass


def read_only(a):
    a.flags.writeable = False
    return a


def doubles(raw, skip=0):
    return raw[skip : skip + 6 * 9 * 8].view(np.float64).reshape(6, 9)


# Each makes an array of float64 in the given bytes.
WRITABLE = {
    "reversed": lambda raw: doubles(raw)[::-1, ::-1],
    "gaps": lambda raw: doubles(raw)[1::2, 2::3],
    "Fortran": lambda raw: doubles(raw).T,
    "one column": lambda raw: doubles(raw)[:, 3:4],
    "empty": lambda raw: doubles(raw)[:0],
    "unaligned": lambda raw: doubles(raw, skip=1),
    "a packed record's field": lambda raw: raw.view("u1, f8")["f1"].reshape(6, 9),
    "a subclass": lambda raw: doubles(raw).view(Tagged),
}
READ_ONLY = {
    "read-only": lambda raw: read_only(doubles(raw)),
    "zero strides": lambda raw: np.broadcast_to(doubles(raw)[1], (4, 9)),
    "overlapping itself": lambda raw: sliding_window_view(doubles(raw)[0], 4),
}


def new_bytes():
    return np.arange(6 * 9 * 9, dtype=np.uint8) % 61


def launch(target, source):
    copy_2d[1, (16, 16)](target, source)


def submit(target, source):
    lw.Queue().submit(copy_2d[1, (16, 16)], target, source).wait()


def replay(target, source):
    queue = lw.Queue()
    with queue.capture() as graph:
        queue.submit(copy_2d[1, (16, 16)], target, source)
    graph.replay().wait()


def checked(target, source):
    with lw.check() as report:
        launch(target, source)
    assert not report.findings


def inspected(target, source):
    with lw.inspect():
        launch(target, source)


def to_device(target, source):
    cuda.to_device(source).copy_to_host(target)


def copy_to_device(target, source):
    device = cuda.device_array_like(target)
    device.copy_to_device(source)
    device.copy_to_host(target)


def queue_copies(target, source):
    queue = lw.Queue()
    device = queue.empty(source.shape)
    queue.copy(device, source)
    queue.copy(target, device).wait()


PATHS = [launch, submit, replay, checked, inspected, to_device, copy_to_device, queue_copies]


@pytest.mark.parametrize("view", (WRITABLE | READ_ONLY).values(), ids=WRITABLE | READ_ONLY)
def test_every_path_reads_an_array_as_numpy_does(view):
    source = view(new_bytes())
    for path in PATHS:
        target = np.zeros(source.shape)
        path(target, source)
        np.testing.assert_array_equal(target, source, err_msg=path.__name__)


@pytest.mark.parametrize("view", WRITABLE.values(), ids=WRITABLE)
def test_every_path_writes_an_array_in_its_own_elements_only(view):
    expected = new_bytes()
    source = np.arange(1.0, view(expected).size + 1).reshape(view(expected).shape)
    view(expected)[...] = source
    for path in PATHS:
        raw = new_bytes()
        path(view(raw), source)
        np.testing.assert_array_equal(raw, expected, err_msg=path.__name__)


@pytest.mark.parametrize("path", PATHS)
def test_no_path_writes_a_read_only_file(path, tmp_path):
    np.zeros((2, 3)).tofile(tmp_path / "data")
    with pytest.raises(ValueError, match="read-only"):
        path(np.memmap(tmp_path / "data", np.float64, "r", shape=(2, 3)), np.ones((2, 3)))


REFUSED = {
    "big-endian": np.zeros((2, 3), ">f8"),
    ">i4 is not supported: it is big-endian": np.zeros((2, 3), [("x", "f4"), ("y", ">i4")]),
    "Python objects": np.zeros((2, 3), object),
    "fixed length": np.zeros((2, 3), np.dtypes.StringDType()),
    "unit of time": np.zeros((2, 3), "datetime64[5s]"),
    "masked arrays": np.ma.zeros((2, 3)),
}


@pytest.mark.parametrize(("reason", "array"), REFUSED.items(), ids=REFUSED)
def test_every_path_refuses_what_kernels_cannot_hold_and_says_why(reason, array):
    for path in PATHS:
        for arguments in (array, np.ones((2, 3))), (np.ones((2, 3)), array):
            with pytest.raises(lw.Error, match=reason):
                path(*arguments)


def test_a_memory_mapped_array_is_written_to_its_file(tmp_path):
    mapped = np.memmap(tmp_path / "data", np.int32, "w+", shape=5)
    add_one[1, 8](mapped)
    mapped.flush()
    assert np.fromfile(tmp_path / "data", np.int32).tolist() == [1] * 5


def test_arrays_that_overlap_on_the_host_overlap_on_the_device():
    @cuda.jit
    def chain(first, second):
        first[2] = 7
        second[1] = second[0] + 1

    apart, together = np.zeros((2, 4)), np.zeros(6)
    chain[1, 1](apart[0], apart[1])
    chain[1, 1](together[:4], together[2:])
    assert together.tolist() == [0, 0, 7, 8, 0, 0]


@pytest.mark.cpu
@pytest.mark.parametrize("tool", [contextlib.nullcontext, lw.check, lw.inspect])
@pytest.mark.parametrize("step", [1, -1])
def test_an_array_of_more_than_2_to_the_31_elements_is_indexed_in_64_bits(tool, step):
    @cuda.jit
    def ends(a):
        a[cuda.grid(1) * (a.size - 1)] = 9

    huge = np.zeros(2**31 + 10, np.uint8)  # Its pages are never touched, so they take no memory.
    with tool():
        ends[1, 2](np.zeros(8, np.uint8)[::step])
        ends[1, 2](huge[::step])
    assert (huge[0], huge[9], huge[-1]) == (9, 0, 9)


def test_a_broadcast_array_may_have_more_than_2_to_the_32_elements():
    @cuda.jit
    def measure(out, a):
        out[0], out[1] = a.size, a[-1, -1]

    out = np.zeros(2, np.int64)
    measure[1, 1](out, np.broadcast_to(np.arange(3), (2**31 + 1, 3)))
    assert out.tolist() == [3 * 2**31 + 3, 2]


def test_copies_reach_beyond_2_to_the_31_bytes():
    device, huge = cuda.device_array(2**31 + 10, np.uint8), np.zeros(2**31 + 10, np.uint8)
    device[:: 2**30] = np.array([1, 2, 3], np.uint8)
    device[:: 2**30].copy_to_host(huge[:: -(2**30)])
    assert (device[2**31], huge[-1], huge[9]) == (3, 1, 3)
