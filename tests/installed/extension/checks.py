"""Run by test_cpp_api.py, in the clean environment, against an extension from another compiler and another nanobind."""

import _thread
import signal
import threading
import types
import unittest

import numpy as np
import probe

import lanewise as lw
from lanewise import cuda, solvers


def add(a, amount):
    a[cuda.threadIdx.x] += amount


class Conversions(unittest.TestCase):
    def setUp(self):
        self.queue, self.timer = lw.Queue("cpu"), lw.Timer()

    def run_kernel(self, kernel, *arguments):
        return probe.run(self.queue, kernel, arguments, self.timer)

    def test_the_extension_has_another_nanobind(self):
        assert probe.nanobind_version == 2

    def test_handles_come_back_as_they_went(self):
        stream, event = cuda.stream(), self.queue.barrier()
        assert probe.device("cpu") == probe.device(lw.Device("cpu")) == lw.Device("cpu")
        assert (probe.queue(self.queue), probe.queue(stream), probe.queue(None)) == (self.queue, stream, None)
        assert [copy.submit_ns for copy in probe.events([event])] == [event.submit_ns]
        assert probe.dtype(lw.float32) == probe.dtype("f4") == np.float32

    def test_arrays_share_their_memory_both_ways(self):
        host = np.arange(12.0).reshape(3, 4)[::-1, ::2]
        device = self.queue.to_device(host)
        assert (probe.array(host) == host).all()
        assert np.shares_memory(probe.array(host), host)
        assert probe.array(device).address == device.address
        assert not probe.array(np.broadcast_to(1, 3)).flags.writeable
        assert probe.counted().tolist() == [1, 2, 3]

    def test_another_librarys_array_comes_through_dlpack(self):
        a = np.zeros(4)
        foreign = types.SimpleNamespace(__dlpack__=a.__dlpack__, __dlpack_device__=a.__dlpack_device__)
        self.run_kernel(cuda.jit(add), foreign, 1)
        assert a.tolist() == [1] * 4

    def test_a_kernel_is_typed_by_its_launches_unless_it_declares_its_types(self):
        kernel, declared = cuda.jit(add), cuda.jit("void(float32[:], float32)")(add)
        for amount in (2, 0.5, 1j, np.int8(-3)):
            a = np.zeros(4, type(amount))
            self.run_kernel(kernel, a, amount)
            assert a.tolist() == [amount] * 4
        assert len(kernel.overloads) == 4
        a = np.zeros(4, np.float32)
        self.run_kernel(declared, a, 2)
        probe.kernel(declared)[1, 4](a, 3)
        probe.kernels({"add": declared})["add"][1, 4](a, 4)
        assert a.tolist() == [9] * 4

    def test_a_lap_that_cpp_adds_shows_in_pythons_timer(self):
        lap = self.run_kernel(cuda.jit(add), np.zeros(4), 1)
        assert self.timer.host == probe.timer(self.timer).host == lap.host > 0

    def test_a_graph_from_either_side_replays_on_the_other(self):
        a = self.queue.empty(4, np.int32)
        with self.queue.capture() as graph:
            cuda.jit(add)[1, 4, self.queue](a, 1)
        probe.capture_fill(self.queue, a, 5).replay()
        probe.replay(graph).wait()
        assert a.copy_to_host().tolist() == [6] * 4

    def test_the_solvers_take_dense_and_sparse_matrices(self):
        sparse = solvers.CsrMatrix(np.array([2.0, 4.0]), np.arange(2), np.arange(3), (2, 2))
        for a in (np.diag([2.0, 4.0]), sparse):
            result = probe.solve(solvers.kernels(), a, np.array([2.0, 2.0]))
            assert isinstance(result, solvers.Result)
            assert (result.converged, len(result.history)) == (True, 3)
            assert np.allclose(result.x.copy_to_host(), [1, 0.5])

    def test_errors_keep_their_classes_and_causes(self):
        @cuda.jit(debug=True)
        def complain():
            raise KeyError("no")

        for error, message, call in [
            (TypeError, "incompatible function arguments", lambda: probe.array([1, 2])),
            (lw.Error, "big-endian", lambda: probe.array(np.zeros(1, ">f4"))),
            (lw.DeviceError, "cuda", lambda: probe.device("cuda:99")),
            (lw.Error, "cannot read absent.lwk", lambda: probe.load("absent.lwk")),
            (lw.LaunchError, "takes 2 arguments", lambda: self.run_kernel(cuda.jit(add), 1)),
            (lw.CompileError, "checks.py", lambda: self.run_kernel(cuda.jit(add), 1, 2)),
            (KeyError, "no", lambda: self.run_kernel(complain)),
        ]:
            with self.assertRaisesRegex(error, message):  # noqa: PT027
                call()

    def test_ctrl_c_ends_a_wait_in_cpp(self):
        @cuda.jit("void(int64[:])")
        def endless(a):
            while a[0] == 0:
                a[1] += 1

        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
        threading.Timer(0.5, _thread.interrupt_main).start()
        with self.assertRaises(KeyboardInterrupt):  # noqa: PT027
            self.run_kernel(endless, np.zeros(2, np.int64))


unittest.main()
