"""CUDA C++ from Python, in lanewise's own spelling."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import lanewise as lw

pytestmark = pytest.mark.cpu

SOURCE = """\
__global__ void scale(float* a, float by, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] *= by;
}
__device__ int total = 10;
template <class T> __global__ void fill(T* a, T value) { a[threadIdx.x] = value; atomicAdd(&total, 1); }
__global__ void read_total(int* out) { *out = total; }

enum Mode : short { kAdd, kSubtract };
struct Span { double* data; long size; };
__global__ void kinds(Span span, Mode mode, bool twice, unsigned char small, const int* __restrict__ optional) {
  span.data[span.size - 1] = (mode == kSubtract ? -small : small) * (twice + 1) + (optional ? *optional : 0);
}
__global__ void gather(float* out, float** rows, float* extra) {
  rows[2] = extra;
  __syncthreads();
  out[threadIdx.x] = rows[threadIdx.x][1];
}
namespace tools { __global__ void racy(int* a) { *a = threadIdx.x; } }
__global__ void twin(int* a) { *a = 1; }
__global__ void twin(float* a) { *a = 2; }
"""


@pytest.fixture(scope="module")
def module():
    return lw.compile_cuda(SOURCE)


def test_a_kernel_takes_host_and_device_arrays_and_converts_numbers(module):
    a = np.arange(5, dtype=np.float32)
    module["scale"][2, 4](a, 2, a.size)
    queue = lw.Queue()
    on_device = queue.to_device(a)
    module["scale"][1, 8, queue](on_device[1:], np.float64(0.5), 4)
    queue.submit(module["scale"][1, 1], on_device, 3.0, 1).wait()
    assert (a.tolist(), on_device.copy_to_host().tolist()) == ([0, 2, 4, 6, 8], [0, 1, 2, 3, 4])


def test_a_template_is_compiled_when_it_is_named_and_shares_the_modules_variables(module):
    a, total = np.zeros(3, np.uint32), np.zeros(1, np.int32)
    module["fill<unsigned>"][1, 3](a, 7)
    module["read_total"][1, 1](total)
    assert (a.tolist(), total[0], module.variable("total", np.int32)[0]) == ([7, 7, 7], 13, 13)
    assert {"scale", "tools::racy", "fill<unsigned>"} < set(module)


def test_structures_enumerations_and_null_are_passed(module):
    data = lw.Queue().to_device(np.zeros(2))
    span = np.array((data.address, 2), [("data", "u8"), ("size", "i8")])
    module["kinds"][1, 1](span, 1, True, 200, None)
    lw.Device().synchronize()
    assert data.copy_to_host().tolist() == [0, -400]


def test_a_kernel_follows_pointers_that_lie_in_memory(module):
    rows = [lw.Device().default_queue.to_device(np.float32([0, k])) for k in (5, 6)]
    out = np.zeros(3, np.float32)
    module["gather"][1, 3](out, np.uint64([rows[0].address, rows[1].address, 0]), np.float32([0, 7]))
    assert out.tolist() == [5, 6, 7]
    with pytest.raises(lw.DeviceError, match="<cuda>:17"):
        module["gather"][1, 3](out, np.uint64([out.ctypes.data + 4096, 0, 0]), out)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            (np.zeros(4), 1, 4),
            "argument `a` of kernel scale: `float \\*` needs an array of float32, but got one of float64",
        ),
        ((np.zeros(4, np.float32)[::2], 1, 2), "no gaps"),
        ((1.5, 1, 1), "expected an array"),
        ((None, np.zeros(1), 1), "argument `by` of kernel scale: expected a number"),
        ((None, 1, 2**31), "argument `n`"),
        ((None, 1, 0.5), "argument `n`"),
        ((None, 1), "takes 3 arguments, but got 2"),
        ((np.broadcast_to(np.float32([1]), 1), 1, 1), "read-only"),
    ],
)
def test_an_argument_that_does_not_fit_is_refused(module, arguments, message):
    with pytest.raises(lw.LaunchError, match=message):
        module["scale"][1, 1](*arguments)


def test_an_access_past_a_view_is_an_error_at_its_line(module):
    whole = np.ones(8, np.float32)
    with pytest.raises(lw.DeviceError, match=r"(?s)<cuda>:3.*a\[i\] \*= by"):
        module["scale"][1, 8](whole[:4], 2, 8)
    assert whole[4:].tolist() == [1] * 4


def test_the_checker_sees_these_kernels(module):
    with lw.check() as report:
        module["tools::racy"][1, 64](np.zeros(1, np.int32))
    assert [finding.kind for finding in report.findings] == ["race"]


@pytest.mark.parametrize("screening", ["always", "never"])
def test_the_read_that_a_loop_of_compare_and_swaps_starts_from_is_no_race(screening, monkeypatch):
    monkeypatch.setenv("LANEWISE_CHECK_SCREEN", screening)
    add = lw.compile_cuda("""
        __global__ void add(int* total, int* copy) {
          int seen = *total, expected;
          do {
            expected = seen;
            seen = atomicCAS(total, expected, expected + 2);
          } while (seen != expected);
          if (*copy == threadIdx.x) copy[1 + blockIdx.x] = *total;
        }""")["add"]
    total = np.zeros(1, np.int32)
    with lw.check() as report:
        add[2, 64](total, np.int32([-1, 0, 0]))
        assert (report.findings, total[0]) == ([], 256)
        add[2, 64](total, np.int32([0, 0, 0]))
    assert [(race.kind, race.line, race.other_line) for race in report.findings] == [("race", 6, 8)]
    assert "which is also in" not in report.findings[0].message


def test_a_name_that_is_missing_or_overloaded_says_what_there_is(module):
    with pytest.raises(KeyError, match="the source has scale, "):
        module["fill"]
    with pytest.raises(KeyError, match="2 kernels are named twin"):
        module["twin"]
    assert "nothing" not in module
    with pytest.raises(lw.Error, match="is CUDA C\\+\\+"):
        lw.save_kernels("never", module["scale"])


def test_a_mistake_is_a_compile_error_at_its_line():
    with pytest.raises(lw.CompileError, match="undeclared identifier 'oops'") as caught:
        lw.compile_cuda("\ufeff// é\r\n__global__ void k() { oops; }\r\n")
    assert (caught.value.file, caught.value.line) == ("<cuda>", 2)


def test_a_source_is_compiled_once_until_a_header_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    header, source = tmp_path / "a $ #.h", '#include "a $ #.h"\n__global__ void k(int* a) { *a = VALUE * FACTOR; }'
    runs, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *given, **named: runs.append(1) or run(*given, **named))

    def result(kernel):
        kernel[1, 1](a := np.zeros(1, np.int32))
        return a[0], len(runs)

    header.write_text("#define VALUE 2")
    kernel = lw.compile_cuda(source, ["-DFACTOR=10"])["k"]
    assert result(kernel) == result(pickle.loads(pickle.dumps(kernel))) == (20, 1)
    header.write_text("#define VALUE 3")
    assert result(lw.compile_cuda(source, ["-DFACTOR=10"])["k"]) == (30, 2)


def test_without_the_second_wheel_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "lanewise_cpp", None)
    with pytest.raises(lw.Error, match=r"pip install 'lanewise\[cpp\]'"):
        lw.compile_cuda("")
