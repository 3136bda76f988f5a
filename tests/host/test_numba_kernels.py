"""What numba's programs ask of a kernel, besides launching it."""

import pickle

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, float32, int32, int64, types, void
from lanewise.cuda.args import wrap_arg
from lanewise.cuda.kernels.transpose import transpose
from lanewise.cuda.vector_types import vector_types


def fill(a, n):
    scratch = cuda.local.array(10, a.dtype)
    scratch[0] = n
    a[0] = scratch[0]


def test_the_signatures_are_the_types_that_it_was_typed_for():
    kernel = cuda.jit(fill)
    kernel[1, 1](np.zeros(1, np.float32), 1)
    kernel[1, 1](np.zeros((1, 2), np.int32).T[:, 0], int32(1))
    assert [tuple(map(str, each)) for each in kernel.signatures] == [
        (str(float32[::1]), "int64"),
        (str(int32[::1]), "int32"),
    ]
    assert kernel.overloads[kernel.signatures[1]].signature == ("int32[::1]", "int32")


def test_a_query_gives_one_number_for_one_signature_and_else_a_table():
    signature = void(float32[::1], int64)
    assert cuda.jit(signature)(fill).get_local_mem_per_thread() == 40
    table = cuda.jit([signature, "void(float64[:], int64)"])(fill).get_local_mem_per_thread()
    assert (table[signature.args], sorted(table.values())) == (40, [40, 80])


def test_the_code_comes_as_a_table_even_for_one_signature():
    (ptx,) = cuda.jit("void(float32[:], int64)")(fill).inspect_asm().values()
    assert ".entry" in ptx


def test_equal_types_get_the_same_specialization():
    kernel = cuda.jit(fill)
    special = kernel.specialize(np.zeros(1, np.float32), 1)
    assert special is kernel.specialize(float32[::1], int64) is not kernel.specialize(float32[:], int64)
    assert (len(kernel.specializations), special.get_local_mem_per_thread()) == (2, 40)
    with pytest.raises(RuntimeError, match="already specialized"):
        special.specialize(np.zeros(1), 1)


class Box:
    def __init__(self):
        self.contents = 0


class Unboxing:
    def prepare_args(self, ty, val, stream, retr):
        if not isinstance(val, Box):
            return ty, val
        array = cuda.device_array(1, stream=stream)
        retr.append(lambda: setattr(val, "contents", array[0]))
        return types.typeof(array), array


class CopyingIn:
    def prepare_args(self, ty, val, **_):
        return ty, wrap_arg(val, default=cuda.In)


def test_an_extension_replaces_arguments_and_acts_after_the_kernel():
    kernel, box = pickle.loads(pickle.dumps(cuda.jit(extensions=[Unboxing()])(fill))), Box()
    kernel[1, 1, cuda.stream()](box, 3)
    assert box.contents == 3


def test_an_extension_added_later_may_change_the_default_hint():
    kernel, a = cuda.jit(fill), np.zeros(1)
    kernel.extensions.append(CopyingIn())
    kernel[1, 1](a, 3)
    assert a[0] == 0
    kernel[1, 1](cuda.InOut(a), 3)
    assert a[0] == 3


def test_a_kernel_compiles_to_ptx_without_a_launch():
    ptx, result = cuda.compile_ptx(fill, (float32[:], int32), fastmath=True)
    assert (".entry" in ptx, str(result)) == (True, "none")
    with pytest.raises(lw.Error, match=r"cannot be made for cc=\(3, 5\)"):
        cuda.compile_ptx(fill, (float32[:], int32), cc=(3, 5))


@pytest.mark.parametrize("options", [{"launch_bounds": (1, 1, 1, 1)}, {"shared_memory_carveout": 101}])
def test_an_option_that_only_tunes_is_still_checked(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        cuda.jit(**options)


def test_a_matrix_is_transposed_into_a_dense_copy():
    host = np.arange(6).reshape(2, 3)
    matrix, is_new = cuda.devicearray.auto_device(host)
    result = transpose(matrix)
    assert (is_new, result.is_c_contiguous(), result.copy_to_host().tolist()) == (True, True, host.T.tolist())


def test_the_vector_types_can_be_listed():
    assert vector_types["int64x3"] == ("int64x3", int64, 3, cuda.longlong3)
    assert (len(vector_types), cuda.int64x3.aliases) == (40, ("long3", "longlong3"))
