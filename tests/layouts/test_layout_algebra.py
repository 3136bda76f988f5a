"""The algebra's defining properties on random layouts, and its results beside an independent implementation's."""

import contextlib
import pickle
import random
import xml.etree.ElementTree as ET

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, layout as ours
from lanewise.layout import ComposedLayout, Layout, Swizzle, TiledCopy, composition, recover, tabulate

NESTED = Layout((4, (2, 4)), (2, (1, 8)))


def offsets(layout):
    return [layout(index) for index in range(layout.size)]


def nested_like(rng, *rows):
    """Groups the items of each row in the same way."""
    if len(rows[0]) == 1:
        return [row[0] for row in rows]
    cut = rng.randrange(1, len(rows[0]))
    halves = nested_like(rng, *(row[:cut] for row in rows)), nested_like(rng, *(row[cut:] for row in rows))
    return list(zip(*halves))


def injective(rng, gaps=(1, 1, 2), extents=(2, 2, 3, 4)):
    shape = rng.choices(extents, k=rng.randint(1, 4))
    stride, reach = [0] * len(shape), 1
    for mode in rng.sample(range(len(shape)), len(shape)):
        stride[mode] = reach * rng.choice(gaps)
        reach = stride[mode] * shape[mode]
    return Layout(*nested_like(rng, shape, stride))


def arbitrary(rng):
    rank = rng.randint(1, 4)
    return Layout(*nested_like(rng, rng.choices((1, 2, 3, 4, 6), k=rank), rng.choices((0, 1, 2, 3, 4, 8, 12), k=rank)))


@pytest.fixture
def rng():
    return random.Random(6)


def test_a_layout_takes_an_index_a_coordinate_or_a_nested_one():
    assert Layout((4, 8), (8, 1))(1, 2) == 10
    assert NESTED(13) == NESTED(1, 3) == NESTED((1, (1, 1))) == 11
    assert (str(NESTED), NESTED.size, NESTED.cosize, NESTED.rank) == ("(4,(2,4)):(2,(1,8))", 32, 32, 2)
    assert list(NESTED) == [Layout(4, 2), Layout((2, 4), (1, 8))]
    assert Layout((2, (3, 4))).stride == (1, (2, 6))


@pytest.mark.parametrize("value", [NESTED, Swizzle(3, 3, 3), ComposedLayout(Swizzle(2, 0, -2), 5, NESTED)])
def test_layouts_are_values(value):
    assert len({value, pickle.loads(pickle.dumps(value)), eval(repr(value))}) == 1
    assert value != "layout"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Layout((2, 3), (1,)), "not nested alike"),
        (lambda: Layout((2, 0)), "must be positive"),
        (lambda: Layout((2**40, 2**40)), "must stay below"),
        (lambda: Layout(()), "empty tuple"),
        (lambda: NESTED(1, 2, 3), "does not fit the shape"),
        (lambda: NESTED(-1), "cannot be negative"),
        (lambda: Swizzle(3, 0, 2), "is not valid"),
        (lambda: composition(Layout((4, 6), (1, 5)), Layout(4, 3)), "does not split evenly"),
        (lambda: ours.complement(Layout((4, 4), (1, 2))), "overlap"),
        (lambda: ours.left_inverse(Layout(4, 0)), "cannot invert"),
        (lambda: ours.logical_divide(Layout(8), (2, 2)), "does not fit"),
        (lambda: TiledCopy(Layout(4, 2), Layout(2)), "each number below 4 once"),
    ],
)
def test_what_has_no_answer_is_an_error(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_coalescing_keeps_the_function_and_recovering_finds_it(rng):
    for layout in (arbitrary(rng) for _ in range(300)):
        assert offsets(ours.coalesce(layout)) == offsets(ours.flatten(layout)) == offsets(layout)
        assert recover(np.array(offsets(layout))) == ours.coalesce(layout)
        assert offsets(recover(tabulate(layout))) == offsets(layout)


def test_a_composition_is_the_one_function_after_the_other_or_is_refused(rng):
    composed = 0
    for outer, inner in ((arbitrary(rng), arbitrary(rng)) for _ in range(2000)):
        with contextlib.suppress(ValueError):
            assert offsets(composition(outer, inner)) == [outer(index) for index in offsets(inner)], (outer, inner)
            composed += 1
    assert composed > 800


def test_a_complement_fills_the_gaps_and_inverses_undo(rng):
    for layout in (injective(rng) for _ in range(200)):
        whole = ours.make_layout(layout, ours.complement(layout, 100))
        assert sorted(offsets(whole)) == list(range(max(whole.size, 100)))
        assert list(map(ours.left_inverse(layout), offsets(layout))) == list(range(layout.size))
        assert list(map(whole, offsets(ours.right_inverse(whole)))) == list(range(whole.size))


def test_dividing_regroups_the_offsets_and_a_product_repeats_the_block(rng):
    for _ in range(200):
        layout, tile = injective(rng, extents=(2, 4)), injective(rng, gaps=(1,), extents=(2,))
        if tile.size <= layout.size:
            assert sorted(offsets(ours.logical_divide(layout, tile))) == sorted(offsets(layout))
        product = ours.logical_product(layout, tile)
        assert product[0] == layout
        assert len(set(offsets(product))) == layout.size * tile.size


def test_an_independent_implementation_gives_the_same_functions(rng):
    oracle = pytest.importorskip("tensor_layouts")

    def agree(name, *operands):
        theirs = [oracle.Layout(x.shape, x.stride) if isinstance(x, Layout) else x for x in operands]
        expected = getattr(oracle, "compose" if name == "composition" else name)(*theirs)
        assert offsets(getattr(ours, name)(*operands)) == list(map(expected, range(oracle.size(expected)))), name

    for _ in range(60):
        layout, tile = injective(rng, extents=(2, 4)), injective(rng, gaps=(1,), extents=(2,))
        for name in ("coalesce", "right_inverse"):
            agree(name, layout)
        agree("complement", layout, 512)
        agree("logical_product", layout, tile)
        if tile.size <= layout.size:
            agree("composition", layout, tile)
            agree("logical_divide", layout, tile)
        rows, columns = rng.choices((4, 8), k=2)
        matrix = Layout((rows, columns), rng.choice([(1, rows), (columns, 1)]))
        for name in ("logical_divide", "zipped_divide", "tiled_divide"):
            agree(name, matrix, (2, 4))
        for name in ("blocked_product", "raked_product"):
            agree(name, matrix, Layout((2, 3), rng.choice([(1, 2), (3, 1)])))
    for arguments in ((3, 0, 3), (2, 1, 4), (2, 1, -3)):
        assert list(map(Swizzle(*arguments), range(512))) == list(map(oracle.Swizzle(*arguments), range(512)))


def test_offsets_and_swizzles_are_recovered_and_disorder_is_not():
    swizzled = composition(Swizzle(3, 0, 3), Layout((8, 8), (8, 1)))
    assert (tabulate(recover(tabulate(swizzled))) == tabulate(swizzled)).all()
    assert str(recover(tabulate(NESTED) + 7)) == f"7 + {NESTED}"
    assert recover(np.array([0, 1, 2, 4, 3, 5, 6])) is None
    assert recover(np.array([0, -1])) is None


def test_a_tiled_copy_gives_each_thread_a_patch():
    threads, values = Layout((4, 8), (8, 1)), Layout((2, 4), (4, 1))
    copy = TiledCopy(threads, values)
    data = Layout((16, 32), (32, 1))
    assert copy.tile == (8, 32)
    for m, n in np.ndindex(copy.tile):
        owner = threads(m // 2, n // 4), values(m % 2, n % 4)
        assert copy.layout(owner) == m + 8 * n
        assert copy.partition(data)(*owner, 1) == data(m + 8, n)
    assert str(copy).splitlines()[3].split()[:5] == ["1", "T0", "V4", "T0", "V5"]


def test_a_notebook_gets_a_picture_of_the_offsets():
    texts = [element.text for element in ET.fromstring(Layout((2, 2), (7, 30))._repr_svg_()).iterfind("{*}text")]
    assert texts[-3:] == ["1", "7", "37"]


def test_kernels_call_layouts_and_swizzles_as_python_does():
    functions = NESTED, Swizzle(2, 1, -2), ComposedLayout(Swizzle(2, 0, 3), 3, NESTED)

    def at(function, index):
        return function(index)

    @cuda.jit
    def evaluate(out):
        t = cuda.threadIdx.x
        out[t] = at(functions[0], t), functions[1](t), functions[2](t % 4, t // 4), NESTED(t % 4, (1, 2)), NESTED.size

    out = np.zeros((40, 5), np.int64)
    evaluate[1, 40](out)
    assert out.tolist() == [[*(function(t) for function in functions), NESTED(t % 4, 5), 32] for t in range(40)]


def test_a_layout_in_a_kernel_is_the_arithmetic_written_by_hand():
    rows = Layout((4, 8), (8, 1))

    def kernel(out):
        out[rows(cuda.threadIdx.y, cuda.threadIdx.x)] = rows(1, 2)

    with_layout = cuda.jit(kernel).source("cuda", np.zeros(32))

    def kernel(out):
        out[cuda.threadIdx.y * 8 + cuda.threadIdx.x] = 10

    assert with_layout == cuda.jit(kernel).source("cuda", np.zeros(32))


def test_a_coordinate_that_does_not_fit_is_a_compile_error():
    @cuda.jit
    def kernel(out):
        out[0] = NESTED(1, 2, 3)

    with pytest.raises(lw.CompileError, match="3 items where the layout has 2 modes"):
        kernel[1, 1](np.zeros(1))
