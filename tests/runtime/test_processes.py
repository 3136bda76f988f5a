"""What passes between processes: a worker's faults, and memory by an IPC handle."""

import pickle

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda

FAULTY_TASK = """
import concurrent.futures, multiprocessing, sys

def task(index):
    from lanewise import cuda

    @cuda.jit
    def put(a, i):
        a[i] = 1

    put[1, 1](cuda.device_array(4), index)
    return index

if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    if sys.argv[1] == "fork":
        import lanewise
    with context.Pool(1) as pool, concurrent.futures.ProcessPoolExecutor(1, context) as executor:
        for call in lambda i: pool.apply(task, [i]), lambda i: executor.submit(task, i).result():
            try:
                call(1 << 20)
            except Exception as error:
                print(type(error).__name__, "a[i] = 1" in str(error), call(2))
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_fault_that_a_pools_task_did_not_wait_for_fails_that_task(python, method):
    done = python("main.py", method, files={"main.py": FAULTY_TASK}, LANEWISE_DEVICE="cpu")
    assert (done.stdout, done.stderr) == ("DeviceError True 2\n" * 2, "")


SHARED_ARRAYS = """
import multiprocessing
import numpy as np
from lanewise import cuda

@cuda.jit
def double(a):
    a[cuda.grid(1)] *= 2

def child(pipe, inherited):
    inherited[:] = -1
    while handle := pipe.recv():
        with handle as a:
            pipe.send("open")
            pipe.recv()
            double[1, 3](a)
        pipe.send("closed")

small = cuda.to_device(np.arange(5))
small.get_ipc_handle()
ours, theirs = multiprocessing.Pipe()
multiprocessing.get_context("fork").Process(target=child, args=(theirs, small), daemon=True).start()
for size in 5, 5_000, 500_000, 500_000:
    a = small if size == 5 else cuda.to_device(np.arange(size))
    ours.send(a[1:4].get_ipc_handle())
    ours.recv()
    a[2] = 10
    ours.send("written")
    ours.recv()
    print(*a[:5].copy_to_host())
    del a
    cuda.close()
ours.send(None)
"""


def test_two_processes_see_each_others_writes_through_an_ipc_handle_and_not_through_a_fork(python):
    done = python("main.py", files={"main.py": SHARED_ARRAYS}, LANEWISE_DEVICE="cpu")
    assert (done.stdout, done.stderr) == ("0 2 20 6 4\n" * 4, "")


def test_an_ipc_handle_is_refused_where_it_cannot_work(python):
    with lw.Device("cpu"):
        with pytest.raises(lw.DeviceError, match="another process"):
            cuda.to_device(np.arange(3)).get_ipc_handle().open()
        with pytest.raises(lw.DeviceError, match="only memory from"):
            cuda.as_cuda_array(cuda.mapped_array(3)).get_ipc_handle()
    made = "import pickle; from lanewise import cuda; print(pickle.dumps(cuda.device_array(3).get_ipc_handle()).hex())"
    with pytest.raises(lw.DeviceError, match="must be running"):
        pickle.loads(bytes.fromhex(python("-c", made, LANEWISE_DEVICE="cpu").stdout)).open()


@pytest.mark.opencl
def test_a_task_that_launches_nothing_does_not_wait_for_its_parents_device(python):
    script = """
        import multiprocessing
        from lanewise import cuda

        cuda.jit(lambda a: None)[1, 1](cuda.device_array(1))
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map(abs, [-1]))
    """
    assert python("main.py", files={"main.py": script}, LANEWISE_DEVICE="opencl").stdout == "[1]\n"
