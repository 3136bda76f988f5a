"""Arrays pass to and from PyTorch, CuPy and JAX without a copy, and in the right order."""

import gc
import os

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda

pytestmark = pytest.mark.gpu
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@cuda.jit
def add_one(source, target, milliseconds):
    for _ in range(milliseconds * 10):
        cuda.nanosleep(100_000)
    target[cuda.grid(1)] = source[cuda.grid(1)] + 1


@pytest.fixture
def torch():
    module = pytest.importorskip("torch")
    if not module.cuda.is_available():
        pytest.skip("needs PyTorch for CUDA")
    return module


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def jax():
    module = pytest.importorskip("jax")
    if module.default_backend() != "gpu":
        pytest.skip("needs JAX for CUDA")
    return module


def unfinished_ones(queue):
    """An array that will hold ones, once a slow kernel on `queue` has ended."""
    a = cuda.to_device(np.zeros(32, np.float32), stream=queue)
    add_one[1, 32, queue](a, a, 100)
    return a


def test_a_kernel_writes_a_strided_tensor_in_place(torch):
    tensor = torch.zeros((32, 3), device="cuda")
    add_one[1, 32](tensor[:, 0], tensor[:, 2], 0)
    assert tensor.sum(0).tolist() == [0, 0, 32]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_tensor_that_needs_gradients_is_refused_until_it_is_detached(torch, device):
    tensor = torch.zeros(32, device=device, requires_grad=True)
    with pytest.raises((RuntimeError, BufferError), match="detach"):
        add_one[1, 32](tensor, tensor, 0)
    add_one[1, 32](tensor.detach(), tensor.detach(), 0)
    assert tensor.sum() == 32


def test_a_tensor_on_the_cpu_runs_on_the_cpu(torch):
    tensor = torch.zeros(32)
    add_one[1, 32](tensor, tensor, 0)
    assert tensor.sum() == 32
    assert cuda.as_cuda_array(tensor).device.backend == "cpu"


def test_a_lazily_conjugated_tensor_is_refused(torch):
    tensor = torch.full((32,), 1j, device="cuda")
    add_one[1, 32](tensor, tensor, 0)
    assert tensor[0] == 1 + 1j
    with pytest.raises((BufferError, lw.LaunchError), match="conjugate"):
        add_one[1, 32](tensor.conj(), tensor, 0)


def test_pytorchs_current_stream_waits_for_a_kernel(torch):
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.zeros(32, device="cuda")
        tensor.sum()
        add_one[1, 32](tensor, tensor, 100)
        assert tensor.sum() == 32


def test_a_kernel_waits_for_pytorchs_current_stream(torch):
    out = cuda.device_array(32, np.float32)
    add_one[1, 32](torch.zeros(32, device="cuda"), out, 0)
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.zeros(32, device="cuda")
        torch.cuda._sleep(200_000_000)
        tensor.fill_(5)
        add_one[1, 32](tensor, out, 0)
    assert (out.copy_to_host() == 6).all()


def test_pytorch_takes_our_array_after_the_work_on_it(torch):
    a = unfinished_ones(lw.Queue())
    tensor = torch.from_dlpack(a)
    assert tensor.data_ptr() == a.address == torch.as_tensor(a, device="cuda").data_ptr()
    del a
    assert tensor.sum() == 32


def test_a_kernel_runs_on_a_stream_of_pytorchs(torch):
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        tensor = torch.zeros(32, device="cuda")
        add_one[1, 32, cuda.external_stream(stream.cuda_stream)](tensor, tensor, 50)
        assert tensor.sum() == 32


def test_a_kernel_writes_a_reversed_cupy_array_in_place(cupy):
    source, target = cupy.arange(32), cupy.zeros(32, int)
    add_one[1, 32](source, target[::-1], 0)
    assert target.tolist() == list(range(32, 0, -1))


def test_a_kernel_waits_for_cupys_current_stream(cupy):
    body = "for (int k = 0; k < 999; k++) __nanosleep(99999); a[threadIdx.x] = 5;"
    slow = cupy.RawKernel(f'extern "C" __global__ void slow(float* a) {{ {body} }}', "slow")
    out = cuda.device_array(32, np.float32)
    add_one[1, 32](cupy.zeros(32, np.float32), out, 0)
    with cupy.cuda.Stream(non_blocking=True):
        a = cupy.zeros(32, np.float32)
        slow((1,), (32,), (a,))
        add_one[1, 32](a, out, 0)
    assert (out.copy_to_host() == 6).all()


def test_another_library_may_destroy_a_stream_that_we_have_used(cupy):
    ours = cuda.to_device(np.zeros(32, np.float32))
    for _ in range(20):
        with cupy.cuda.Stream(non_blocking=True) as stream:
            theirs = cupy.zeros(32, np.float32)
            add_one[1, 32](theirs, theirs, 0)
            add_one[1, 32, cuda.external_stream(stream.ptr)](ours, ours, 1)
        del stream, theirs
        lw.Queue()
        cuda.synchronize()
    assert (cupy.asarray(ours) == 20).all()


def test_waiting_for_an_external_stream_covers_its_owners_work(torch):
    stream = torch.cuda.Stream()
    borrowed = cuda.external_stream(stream.cuda_stream)
    with torch.cuda.stream(stream):
        torch.cuda._sleep(200_000_000)
    borrowed.synchronize()
    assert stream.query()


@pytest.mark.parametrize("protocol", ["asarray", "from_dlpack"])
def test_cupy_takes_our_array_after_the_work_on_it(cupy, protocol):
    cupy.ones(32, np.float32).sum()
    a = unfinished_ones(lw.Queue())
    taken = getattr(cupy, protocol)(a)
    assert taken.data.ptr == a.address
    assert taken.sum() == 32


def test_a_kernel_reads_a_jax_array_but_may_not_write_it(jax):
    source, out = jax.numpy.arange(32.0) * 2, cuda.device_array(32, np.float32)
    add_one[1, 32](source, out, 0)
    np.testing.assert_array_equal(out.copy_to_host(), 2 * np.arange(32) + 1)
    with pytest.raises(lw.LaunchError, match="read-only"):
        add_one[1, 32](out, source, 0)


def test_jax_takes_our_array_after_the_work_on_it(jax):
    a = unfinished_ones(lw.Queue())
    taken = jax.numpy.from_dlpack(a)
    assert taken.unsafe_buffer_pointer() == a.address
    assert taken.sum() == 32


def test_a_kernel_waits_for_a_jax_array_that_is_still_being_computed(jax):
    ones, out = jax.numpy.ones((8192, 8192)), cuda.device_array(32, np.float32)
    compute = jax.jit(lambda a, factor: (a @ a @ a)[0, :32] / 8192**2 * factor)
    for factor in 1.0, 2.0, 3.0:
        add_one[1, 32](compute(ones, factor), out, 0)
        assert out.copy_to_host().tolist() == [factor + 1] * 32


def slow_sum(cupy, array):
    """Reads `array` on CuPy's current stream, but only after some tenths of a second."""
    source = 'extern "C" __global__ void pause() { for (int k = 0; k < 1999; k++) __nanosleep(99999); }'
    array.sum()
    cupy.RawKernel(source, "pause")((1,), (1,), ())
    return array.sum()


@pytest.mark.parametrize("protocol", ["asarray", "from_dlpack"])
@pytest.mark.parametrize("trims", [False, True])
def test_memory_that_another_library_still_reads_is_not_reused(cupy, protocol, trims):
    ours = cuda.to_device(np.ones(2**20))
    with cupy.cuda.Stream(non_blocking=True) as side:
        total = slow_sum(cupy, getattr(cupy, protocol)(ours))
    del ours
    if trims:
        lw.Device().trim()
    cuda.to_device(np.zeros(2**20))
    side.synchronize()
    assert total == 2**20


def test_memory_that_was_lent_comes_back_into_use(cupy):
    assert len({cupy.asarray(cuda.device_array(2**18)).data.ptr for _ in range(500)}) < 100


@pytest.mark.parametrize("allocate", [cuda.managed_array, cuda.mapped_array])
def test_managed_and_mapped_arrays_have_the_cuda_array_interface(cupy, allocate):
    array = allocate(32, np.float32)
    array[:] = 0
    add_one[1, 32, lw.Queue()](array, array, 50)
    theirs = cupy.asarray(CudaInterface(array))
    assert (theirs.sum(), theirs.data.ptr) == (32, array.ctypes.data)
    assert not hasattr(array.copy(), "__cuda_array_interface__")


class CudaInterface:
    def __init__(self, array):
        self.__cuda_array_interface__ = array.__cuda_array_interface__


@cuda.vectorize(["float32(float32)"], target="cuda")
def unchanged(x):
    return x


largest = cuda.reduce(lambda a, b: max(a, b))

READS = {
    "copy_to_device": lambda out, theirs, queue: out.copy_to_device(theirs, queue),
    "setitem": lambda out, theirs, queue: out.setitem(slice(None), theirs, queue),
    "queue.copy": lambda out, theirs, queue: queue.copy(out, theirs),
    "queue.to_device": lambda out, theirs, queue: queue.copy(out, queue.to_device(theirs)),
    "ufunc": lambda out, theirs, queue: unchanged(theirs, out=out, stream=queue),
    "reduce": lambda out, theirs, queue: largest(theirs, res=out, stream=queue),
}


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_cupys_stream_waits_until_its_array_has_been_read(cupy, read):
    queue, out = lw.Queue(), cuda.device_array(32, np.float32)
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(2):  # The first round loads the kernels, which may wait for the device.
            theirs = cupy.full(32, 5, np.float32)
            unfinished_ones(queue)
            read(out, theirs, queue)
            theirs.fill(9)
            cuda.synchronize()
    assert out[0] == 5


def test_pytorch_captures_launches_in_a_graph(torch):
    @cuda.jit
    def step(a, limit):
        assert a[0] < limit
        a[0] += 1

    tensor, graph = torch.zeros(1, device="cuda"), torch.cuda.CUDAGraph()
    step[1, 1](tensor, 200)
    with torch.cuda.graph(graph):
        for _ in range(50):
            step[1, 1, cuda.external_stream(torch.cuda.current_stream().cuda_stream)](tensor, 200)
    del step
    for total in (51, 101, 151):
        gc.collect()
        lw.Queue()
        graph.replay()
        cuda.synchronize()
        assert tensor.item() == total
    graph.replay()
    with pytest.raises((AssertionError, lw.DeviceError), match="a.0. < limit"):
        cuda.synchronize()


def test_the_per_thread_stream_is_cupys(cupy):
    with cupy.cuda.Stream.ptds:
        theirs = cupy.zeros(32, np.float32)
        ours = cuda.as_cuda_array(theirs)
        theirs.sum()
        add_one[1, 32, cuda.per_thread_default_stream()](ours, ours, 100)
        assert theirs.sum() == 32


def test_a_fault_of_the_gpu_that_nothing_waited_for_fails_the_program(python):
    program = """
        from lanewise import cuda

        @cuda.jit
        def stray(a):
            a[2**40] = 1

        stray[1, 1](cuda.device_array(1))
    """
    result = python("main.py", files={"main.py": program})
    assert (result.returncode, result.stderr.count("kernel stray")) == (1, 1)
