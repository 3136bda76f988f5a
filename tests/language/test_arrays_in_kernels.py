import itertools

import numpy as np
import pytest

from lanewise import cuda, float32, int32, uint8

from .support import agrees_with_python, run

LAYOUTS = {"C": lambda a: a, "Fortran": np.asfortranarray, "transposed": lambda a: a.transpose(1, 0, 2)}


def checksum(view):
    total = view.ndim
    for value in view.flat:
        total = (total * 31 + np.int64(value)) % 1000003
    return total


def test_slices_follow_python_for_all_bounds():
    @cuda.jit
    def k(a, bounds, out):
        i = cuda.grid(1)
        start, stop, step = bounds[i]
        out[i, 0], out[i, 1] = checksum(a[start:stop:step]), checksum(a[start:stop])
        out[i, 2], out[i, 3] = checksum(a[start::step]), checksum(a[:stop:step])
        out[i, 4], out[i, 5] = checksum(a[start:]), checksum(a[:stop])

    a = np.arange(1, 6)
    bounds = np.array(list(itertools.product(range(-7, 8), range(-7, 8), (-3, -1, 1, 2))))
    out = np.zeros((len(bounds), 6), np.int64)
    k[len(bounds) // 4, 4](a, bounds, out)
    expected = [[checksum(v) for v in (a[b:e:s], a[b:e], a[b::s], a[:e:s], a[b:], a[:e])] for b, e, s in bounds]
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_views_follow_numpy_in_every_layout(layout):
    def k(out, a):
        out[0], out[1], out[2] = checksum(a[1]), checksum(a[:, -1]), checksum(a[..., 2])
        out[3], out[4], out[5] = checksum(a[1, 1:]), checksum(a[:, 1:, 0]), checksum(a[::-1, None, ..., ::2])
        out[6], out[7], out[8] = checksum(a.T), checksum(a.transpose(1, -1, 0)[1]), checksum(a[:, :, 1:3])
        out[9] = a.strides[1] + a.nbytes + a.itemsize + a.shape[-1] + len(a.shape[1:])

    agrees_with_python(k, layout(np.arange(24).reshape(2, 3, 4)))


def test_a_contiguous_array_can_be_reshaped_and_reinterpreted():
    def k(out, a, z):
        out[0], out[1] = checksum(a.reshape(-1, 4)[1]), checksum(a[1].ravel()[2:])
        out[2], out[3] = checksum(a.view(np.int16)[1]), a.view(np.float32)[0, 1] > 0
        z.imag[0] = z.real[1]

    agrees_with_python(k, np.arange(12, dtype=np.int32).reshape(2, 6), np.complex64([1 + 2j, 3 + 4j]))


def test_a_slice_takes_a_number_a_tuple_or_an_array():
    def k(out, a, b):
        out[:3] = 1, 2.5, 3
        out[3:6].fill(4)
        a[:, 1:3] = b[:2]
        a[1] += b
        a[0, ::2] *= 2
        np.multiply(b, 2, out[8:12])

    agrees_with_python(k, np.arange(8.0).reshape(2, 4), np.float64([10, 20, 30, 40]))


def test_copying_between_shifted_slices_of_one_array_loses_nothing():
    def k(out, a, b):
        a[1:] = a[:-1]
        b[:-2] = b[2:]

    agrees_with_python(k, np.arange(6), np.arange(6))


@pytest.mark.parametrize("order", ["C", "F"])
def test_overlapping_views_of_one_array_are_copied_as_in_numpy(order):
    def k(out, a, m, n, o, records):
        a[::-1] = a
        a[:4] = a[::2]
        a[1::2] = a[2:5]
        m[:] = m.T
        n[1:, :-1] = n[:-1, 1:]
        o[:] = o[1, ::-1]
        records[::-1] = records

    squares = [np.arange(16.0).reshape(4, 4).copy(order) for _ in range(3)]
    agrees_with_python(k, np.arange(7), *squares, np.array([(1, 2.5), (3, 4.5), (5, 6.5)], "i4,f8"))


@pytest.mark.parametrize("dtype", [np.int8, np.float64])
def test_arrays_have_reductions(dtype):
    def k(out, a):
        out[0], out[1], out[2], out[3], out[4] = a.sum(), np.prod(a[0]), a.mean(), a.min(), np.max(a)
        out[5], out[6], out[7], out[8] = a.argmin(), a.argmax(), a.all(), np.any(a)
        out[9], out[10], out[11] = min(a[1]), max(a[0]), all(a[0])

    agrees_with_python(k, np.array([[100, 120, 3], [-4, 0, 120]], dtype))


def test_one_variable_may_hold_global_shared_and_local_arrays():
    def k(out):
        shared, local = cuda.shared.array(2, np.float64), cuda.local.array(4, np.float64)
        for i in range(3):
            chosen = out if i == 0 else shared if i == 1 else local[::2]
            chosen[1] = 10 + i
        out[2], out[3] = shared[1], local[2]

    assert run(k)[:4].tolist() == [0, 10, 11, 12]


def test_a_shape_may_be_computed_from_constants():
    tile = np.int32(4)

    def k(out):
        rows = tile // 2
        shape = rows, rows + 1
        a = cuda.local.array(shape, "float32")
        b = cuda.shared.array(a.shape[::-1] + (len(shape),), dtype=float, alignment=32)
        out[0], out[1] = a.nbytes, b.nbytes

    assert run(k)[:2].tolist() == [24, 96]


def test_a_view_must_use_up_the_bytes():
    def k(out, a):
        out[0] = a.view(np.float64).size

    assert run(k, np.zeros(4, np.float32))[0] == 2
    with pytest.raises(ValueError, match="do not divide"):
        run(k, np.zeros(3, np.float32))


def test_bytes_of_dynamic_shared_memory_can_be_carved_into_arrays():
    @cuda.jit
    def k(out, n):
        raw = cuda.shared.array(0, uint8)
        reals, counts = raw[: 4 * n].view(float32), raw[4 * n :].view(int32)
        reals[n - 1], counts[0] = 0.5, 1
        cuda.atomic.add(counts, 0, 2)
        out[:] = reals[-1], counts[0], len(counts)

    out = np.zeros(3)
    k[1, 1, 0, 20](out, 3)
    assert out.tolist() == [0.5, 3, 2]


@pytest.mark.parametrize("align", [False, True])
def test_records_nest_and_copy(align):
    inner = np.dtype([("flag", np.uint8), ("z", np.complex64)], align=align)
    outer = np.dtype([("tag", np.int16), ("grid", np.float64, (2, 3)), ("inner", inner)], align=align)

    def heavier(record):
        record["grid"][1, 2] += record[0]

    def k(out, a):
        heavier(a[0])
        a[0]["inner"]["z"] = 1 + 2j
        a[2] = a[0]
        a["tag"][1] = a["grid"][2, 1, 2] * 2
        out[0] = a[2]["inner"]["z"].imag

    a = np.zeros(3, outer)
    a["tag"] = 3, 4, 5
    agrees_with_python(k, a)


def test_records_live_in_shared_local_and_constant_memory():
    pair = np.dtype([("key", np.int32), ("value", np.float64)], align=True)
    table = np.array([(1, 0.5), (2, 1.5)], pair)

    def k(out):
        shared, local = cuda.shared.array(2, pair), cuda.local.array(1, pair)
        local[0] = cuda.const.array_like(table)[1]
        local[0].key += table[0].key
        shared[1] = local[0]
        out[0], out[1] = shared[1].key, shared.value[1]

    assert run(k)[:2].tolist() == [3, 1.5]


def test_an_unsigned_index_never_wraps_and_a_signed_one_does():
    def k(out, a, big, negative):
        out[0], out[1] = a[big], a[negative]

    assert run(k, np.arange(300.0), np.uint8(255), np.int8(-1))[:2].tolist() == [255, 299]


@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.complex128])
def test_arrays_have_a_variance_and_a_count_of_nonzeros(dtype):
    def k(out, a):
        out[:4] = a.var(), np.std(a), np.count_nonzero(a), np.nanvar(a[0])

    agrees_with_python(
        k, (np.array([[1000, 0, 3], [-4, 0, 120]]) * (1 - 2j if dtype == np.complex128 else 1)).astype(dtype), rtol=1e-6
    )


def test_reductions_can_skip_nans():
    def k(out, a):
        out[:6] = np.nansum(a), np.nanprod(a), np.nanmean(a), np.nanstd(a), np.nanmin(a), np.nanmax(a)

    agrees_with_python(k, np.array([np.nan, 2, -3, np.nan, 7]), rtol=1e-15)
    np.testing.assert_array_equal(run(k, np.full(2, np.nan))[:6], [0, 1, *[np.nan] * 4])


def test_a_sum_of_float16_does_not_stop_growing():
    def k(out, a):
        out[:2] = a.sum(), a.mean()

    agrees_with_python(k, np.ones(5000, np.float16))


def test_an_array_of_a_constant_shape_can_be_copied():
    table = np.arange(3.0)

    def k(out):
        copy = table.copy()
        copy[0] = 7
        out[:3], out[3:6] = copy, table

    agrees_with_python(k)


def test_a_record_is_indexed_from_its_end():
    def k(out, table):
        out[0] = table[0][-1]

    agrees_with_python(k, np.array([(1, 2, 3)], "f4,f4,f4"))


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.uint32, np.float64])
def test_an_access_with_a_cache_hint_is_an_access_and_reaches_the_ptx(dtype):
    @cuda.jit
    def k(a, m):
        i = cuda.grid(1)
        tile = cuda.shared.array(4, dtype)
        cuda.stwb(tile, i, cuda.ldca(a, i))
        cuda.stcg(m, (i, 0), cuda.ldcg(tile, i))
        cuda.stcs(m, (i, 1), cuda.ldcs(a, -1))
        cuda.stwt(m, (i, 2), cuda.ldlu(a, i) + cuda.ldcv(a, 0))

    a, m = np.arange(1, 5, dtype=dtype), np.zeros((4, 3), dtype)
    k[1, 4](a, m)
    assert m.T.tolist() == [[1, 2, 3, 4], [4] * 4, [2, 3, 4, 5]]
    text, bits = k.source("cuda", a, m), 8 * a.itemsize
    assert all(f"{access}.b{bits} " in text for access in ("ld.global.ca", "ld.global.cv", "st.global.wt"))
