"""All sources hold zeros, so only an element's origin can tell it from another."""

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, float16, float32, ops
from lanewise.layout import Layout, observe, recover

pytestmark = pytest.mark.cpu


@cuda.jit
def staged(a, b):
    tile = cuda.shared.array((8, 9), float32)
    fragment = cuda.local.array(2, float32)
    t = cuda.threadIdx.x
    for v in range(2):
        tile[t // 8 + 4 * v, t % 8] = a[64 * cuda.blockIdx.x + t + 32 * v]
    cuda.syncthreads()
    for v in range(2):
        fragment[v] = tile[t % 8, t // 8 + 4 * v]
    b[t] = fragment[0]
    b[t + 32] = fragment[0 if t == 3 else 1]


def zeros(*shape, dtype=np.float32):
    return np.zeros(shape, dtype)


@pytest.fixture
def m():
    return lw.copy_map(staged[1, 32], zeros(64), zeros(64), source="a")


def test_each_stage_holds_the_indices_that_reached_it(m):
    assert list(m) == ["a", "tile", "fragment", "b"]
    assert m["tile"].tolist() == [[*range(8 * row, 8 * row + 8), -1] for row in range(8)]
    assert m["fragment"][9].tolist() == [9, 13]
    assert (m.dropped("b"), m.duplicated("b"), m.dropped("tile")) == ([28], [24], [])


def test_a_layout_is_recovered_where_there_is_one_and_compared(m):
    assert m.layout("fragment") == Layout(((8, 4), 2), ((8, 1), 4))
    assert m.layout("b") is None
    assert m.compare("fragment", m.layout("fragment")) is None
    assert m.compare("fragment", Layout(((8, 4), 2), ((8, 2), 4))) == (
        "fragment, T8 V0, holds element 1 of a, but element 2 was expected"
    )
    assert "has 8 elements" in m.compare("fragment", Layout(8))


def test_the_picture_shows_every_stage(m):
    for text in (
        "tile (shared)",
        "fragment (local)",
        "T9 V1",
        "layout: ((8,4),2):((8,1),4)",
        "dropped: 28\nduplicated: 24",
    ):
        assert text in str(m)
    assert m._repr_svg_().startswith("<svg")


def test_any_block_can_be_shown():
    m = lw.copy_map(staged[3, 32], zeros(192), zeros(64), source="a", block=1)
    assert str(recover(m["fragment"])) == "64 + ((8,4),2):((8,1),4)"


def test_origins_survive_calls_choices_conversions_and_shuffles_but_not_arithmetic():
    def swap(x, y):
        return y, x

    @cuda.jit
    def kernel(a, b):
        t = cuda.threadIdx.x
        x, y = swap(a[t], a[t + 32])
        passed = cuda.shfl_xor_sync(0xFFFFFFFF, x if t < 16 else y, 1)
        b[t, 0] = passed
        b[t, 1] = y + 1
        b[t, 2] = b[t, 3] = y
        cuda.atomic.add(b, (t, 3), 1)

    m = lw.copy_map(kernel[1, 32], zeros(64, dtype=np.float16), zeros(32, 4, dtype=np.float64), source="a")
    assert m["b"].tolist() == [[(t ^ 1) + 32 * (t < 16), -1, t, -1] for t in range(32)]
    assert m["passed"].tolist() == m["b"][:, 0].tolist()


def test_indices_are_of_the_view_that_the_kernel_was_given():
    @cuda.jit
    def kernel(a, b):
        i, j = cuda.grid(2)
        b[i, j] = a[j, i]

    a = zeros(6, 8, dtype=np.complex64)[::-2, ::2]
    m = lw.copy_map(kernel[1, (4, 3)], a, zeros(3, 4, dtype=np.complex64).T, source="a")
    assert m["b"].tolist() == np.arange(12).reshape(3, 4).T.tolist()


def test_hardware_copies_are_followed():
    @cuda.jit
    def kernel(a, b):
        tile = cuda.shared.array(256, float16)
        lane = cuda.laneid
        ops.store_vector(tile, 8 * lane, ops.load_vector(a, 8 * lane))
        cuda.syncwarp()
        fragment = ops.ldmatrix(tile, 8 * lane, transpose=True)
        b[lane] = fragment

    m = lw.copy_map(kernel[1, 32], zeros(256, dtype=np.float16), zeros(32, 8, dtype=np.float16), source="a")
    assert m["fragment"].tolist() == m["b"].tolist() == observe("ldmatrix.x4.trans").table.tolist()


def test_a_wrong_name_lists_the_right_ones_and_nothing_runs(m):
    b = np.ones(64, np.float32)
    with pytest.raises(ValueError, match="no array argument 'c'; it has a, b"):
        lw.copy_map(staged[1, 32], zeros(64), b, source="c")
    assert b.all()
    with pytest.raises(KeyError, match="there are a, tile, fragment, b"):
        m["tiles"]
