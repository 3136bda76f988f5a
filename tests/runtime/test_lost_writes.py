"""Ways of using arrays on the host in which a write could vanish, or a value come out wrong, with no error."""

import pickle
from multiprocessing import shared_memory

import numpy as np
import pytest
from runtime_kernels import add_one, copy_1d

import lanewise as lw
from lanewise import cuda

POINT = np.dtype([("x", "f8"), ("tag", "i4"), ("pair", "f4", 2), ("inner", [("y", "i2")])], align=True)


def test_fields_that_are_set_through_an_element_are_kept():
    points, expected = cuda.to_device(np.zeros(3, POINT)), np.zeros(3, POINT)
    for each in (points, expected):
        each[1]["x"] = 2.5
        each[1][1] += 4
        each[2]["pair"][1] = 3
        each[0]["inner"]["y"] = 7
        each["tag"][2] = 5
        each[0]["pair"] = each[2]["pair"]
        for point in each:
            point["x"] += 1
    points[0].tag = expected[0]["tag"] = 8
    np.testing.assert_array_equal(points.copy_to_host(), expected)


def test_a_kernel_writes_to_an_element_of_a_record_array():
    @cuda.jit
    def mark(point):
        point.tag = 9

    points = cuda.to_device(np.zeros(3, POINT))
    mark[1, 1](points[2])
    assert points.copy_to_host()["tag"].tolist() == [0, 0, 9]


def test_an_element_reads_as_numpys_does():
    host = np.array([(1.5, 2), (3.5, 4)], [("x", "f8"), ("tag", "i4")])
    points = cuda.to_device(host)
    point, before = points[1], points[1].copy()
    assert tuple(point) == point.item() == (point.x, point["tag"]) == (3.5, 4)
    assert point == host[1] == pickle.loads(pickle.dumps(point))
    assert (point != host[0], point.dtype, str(point)) == (True, host.dtype, str(host[1]))
    points[1] = points[0]
    assert (point["x"], before["x"]) == (1.5, 3.5)


def test_a_write_that_an_element_cannot_keep_is_refused():
    point = cuda.to_device(np.zeros(3, POINT))[0]
    with pytest.raises(AttributeError, match="no field 'z'"):
        point.z = 1
    with pytest.raises(ValueError, match="no field of name 'z'"):
        point["z"] = 1
    with pytest.raises(ValueError, match="read-only"):
        point.fill(1)


@pytest.mark.parametrize("allocate", [cuda.managed_array, cuda.mapped_array])
def test_to_device_of_memory_that_kernels_use_in_place_is_that_memory(allocate):
    array = allocate(4)
    array[:] = 0
    assert cuda.to_device(array) is array
    add_one[1, 4](cuda.to_device(array[1:]))
    add_one[1, 4](cuda.to_device(cuda.as_cuda_array(array)))
    add_one[1, 4](cuda.to_device(array.copy()))
    cuda.synchronize()
    assert array.tolist() == [1, 2, 2, 2]


def test_in_copies_at_each_launch():
    a, out = np.zeros(4), np.zeros(4)
    wrapped = cuda.In(a)
    for value in (3, 4):
        a[:] = value
        add_one[1, 4](wrapped)
        copy_1d[1, 4](out, wrapped)
        assert out.tolist() == a.tolist() == [value] * 4


def test_in_keeps_a_record_from_the_kernel():
    @cuda.jit
    def mark(point):
        point.tag = 9

    points = np.zeros(2, POINT)
    mark[1, 1](cuda.In(points[0]))
    mark[1, 1](cuda.InOut(points[1]))
    assert points["tag"].tolist() == [0, 9]


@pytest.mark.parametrize("allocate", [cuda.device_array, cuda.managed_array])
@pytest.mark.parametrize(("to", "source"), [np.s_[1:, :-1], np.s_[:-1, 1:], np.s_[:, ::-1], np.s_[::2, 50_000:]])
def test_an_assignment_from_an_overlapping_view_is_numpys(allocate, to, source):
    host, device = np.arange(100_000.0), cuda.as_cuda_array(allocate(100_000))
    device.copy_to_device(host)
    device[to] = device[source]
    host[to] = host[source]
    np.testing.assert_array_equal(device.copy_to_host(), host)


@pytest.fixture(params=["file", "shared memory"])
def two_maps(request, tmp_path):
    """The second starts a page into the first."""
    if request.param == "file":
        first = np.memmap(tmp_path / "data", np.int64, "w+", shape=100_512)
        yield first, np.asarray(np.memmap(tmp_path / "data", np.int64, "r+", offset=4096, shape=100_000))
    else:
        made = shared_memory.SharedMemory(create=True, size=8 * 100_512)
        opened = shared_memory.SharedMemory(made.name)
        made.unlink()
        yield np.ndarray(100_512, np.int64, made.buf), np.ndarray(100_000, np.int64, opened.buf, 4096)


@cuda.jit
def write_then_read(a, b, out):
    i = cuda.grid(1)
    b[i] = a[i] + 5
    out[i] = a[i]


@pytest.mark.parametrize("submits", [False, True])
def test_two_maps_of_one_file_overlap_in_a_kernel(two_maps, submits):
    first, second = two_maps
    arguments = first[512:576], second[:64], np.zeros(64, np.int64)
    if submits:
        lw.Queue().submit(write_then_read[1, 64], *arguments).wait()
    else:
        write_then_read[1, 64](*arguments)
    assert arguments[2].tolist() == first[512:576].tolist() == [5] * 64


def test_a_copy_between_two_maps_of_one_file_does_not_smear(two_maps):
    first, second = two_maps
    first[:] = np.arange(first.size)
    lw.Queue().copy(second, first[:100_000]).wait()
    np.testing.assert_array_equal(second, np.arange(100_000))


def test_a_private_map_and_a_map_of_another_file_overlap_nothing(tmp_path):
    first, other = (np.memmap(tmp_path / name, np.int64, "w+", shape=64) for name in "ab")
    for second in (other, np.memmap(tmp_path / "a", np.int64, "c", shape=64)):
        out = np.ones(64, np.int64)
        write_then_read[1, 64](first, second, out)
        assert (out.tolist(), second.tolist(), first.any()) == ([0] * 64, [5] * 64, False)


def test_bytes_and_equality_are_numpys():
    host = np.arange(6, dtype=np.int32).reshape(2, 3)
    device = cuda.to_device(host)
    assert (bytes(device), bytes(device[:, ::2])) == (bytes(host), bytes(host[:, ::2]))
    assert (device == cuda.to_device(host)).tolist() == (host == device).tolist() == [[True] * 3] * 2
    assert (device[0] != 1).tolist() == [True, False, True]
    assert (4 in device, 6 in device) == (True, False)
    assert {device: "kept"}[device] == "kept"


def test_a_ufunc_may_write_to_one_map_of_a_file_what_it_reads_from_another(two_maps):
    first, second = two_maps
    first[:] = np.arange(first.size)
    cuda.vectorize(["int64(int64)"], target="cuda")(lambda x: x)(first[:100_000], out=second)
    np.testing.assert_array_equal(second, np.arange(100_000))


@cuda.jit
def assign(to, source):
    to[:] = source


@pytest.mark.parametrize("submits", [False, True])
@pytest.mark.parametrize("mode", ["r", "r+"])
@pytest.mark.parametrize(("to", "source"), [np.s_[1:, :-1], np.s_[:-1, 1:], np.s_[:, ::-1]])
def test_a_kernels_assignment_between_two_maps_of_one_file_does_not_smear(tmp_path, to, source, mode, submits):
    first, second = (np.memmap(tmp_path / "data", np.int64, each, shape=80) for each in ("w+", mode))
    first[:] = expected = np.arange(80)
    if submits:
        lw.Queue().submit(assign[1, 1], first[to], second[source]).wait()
    else:
        assign[1, 1](first[to], second[source])
    expected[to] = expected[source]
    np.testing.assert_array_equal(first, expected)


@pytest.mark.cpu
def test_only_an_assignment_is_refused_where_neither_of_two_maps_holds_both_arrays(tmp_path):
    np.arange(1536).tofile(tmp_path / "data")
    first, second = (np.memmap(tmp_path / "data", np.int64, "r+", offset, 1024) for offset in (0, 4096))
    with pytest.raises(lw.LaunchError, match="`to` and `source` overlap in a file"):
        assign[1, 1](second, first)
    copy_1d[1, 1](second, first)
    assert first[511:514].tolist() == [511, 0, 513]


@cuda.jit
def set_x_and_z(records):
    records[cuda.grid(1)].x = 7
    records[cuda.grid(1)].z = 8


def with_sevens_and_eights(view):
    values = np.zeros(view.shape, view.dtype)
    values["x"], values["z"] = 7, 8
    return values


@pytest.mark.parametrize("allocate", [np.empty, cuda.pinned_array])
@pytest.mark.parametrize("fields", ["i8,i8,i8", "i1,i1,i2"])
@pytest.mark.parametrize(
    "write",
    [
        lambda view: cuda.to_device(with_sevens_and_eights(view)).copy_to_host(view),
        lambda view: lw.Queue().copy(view, with_sevens_and_eights(view)).wait(),
        lambda view: set_x_and_z[1, 3](view),
    ],
)
def test_a_write_to_a_view_of_some_fields_leaves_the_others_alone(write, fields, allocate):
    records = allocate(3, np.dtype(list(zip("xyz", fields.split(","), strict=True))))
    records["y"] = [1, 2, 3]
    write(records[["x", "z"]])
    assert records.tolist() == [(7, 1, 8), (7, 2, 8), (7, 3, 8)]


def test_a_device_view_with_gaps_in_nested_records_keeps_what_lies_in_them():
    inner = np.dtype({"names": ["a"], "formats": ["u1"], "offsets": [1], "itemsize": 3})
    outer = np.dtype({"names": ["b", "pair"], "formats": ["u1", (inner, 2)], "offsets": [7, 0], "itemsize": 8})
    host = np.arange(32, dtype=np.uint8)
    device = cuda.to_device(host)
    for each in (host.view(outer), device.view(outer)):
        each[:1] = np.zeros((), outer)
        each[2:] = np.ones(2, outer)
        each[1:] = each[:-1]
    np.testing.assert_array_equal(device.copy_to_host(), host)
    assert host[:8].tolist() == [0, 0, 2, 3, 0, 5, 6, 0]


def test_gaps_that_another_view_of_a_device_array_fills_are_kept():
    some = np.dtype({"names": ["x"], "formats": ["u1"], "itemsize": 2})
    union = np.dtype({"names": ["some", "y"], "formats": [some, "u1"], "offsets": [0, 1]})
    narrow, whole = cuda.device_array(2, some), cuda.device_array(2, union)
    for gaps, records in (narrow.view(np.uint8)[1::2], narrow), (whole["y"], whole["some"]):
        gaps[:] = 7
        records[0], records[1:] = (1,), np.zeros(1, some)
        assert gaps.copy_to_host().tolist() == [7, 7]
