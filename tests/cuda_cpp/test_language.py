"""What the front end refuses, how kernels fail, and the shape of the IR that it gives."""

import re

import numpy as np
import pytest

import lanewise as lw
from cuda_cpp.random_programs import program

FAILING = """
    #include <cassert>
    #include <cstdio>
    __device__ int deep(int n) { int own[8] = {n}; return n ? deep(n + own[n % 7 + 1] + 1) + own[n % 8] : 0; }
    __global__ void fail(int how, int* data, int** table, int* host, int (*function)()) {
      __shared__ int shared[4];
      int own[4] = {};
      switch (how) {
        case 0: data[8] = 1; break;
        case 1: shared[how + 3] = 1; break;
        case 2: own[how * 2] = 1; break;
        case 3: *table[0] = 1; break;
        case 4: table[1][8] = 1; break;
        case 5: *host = 1; break;
        case 6: *(int*)((char*)data + 2) = 1; break;
        case 7: *(int4*)(data + 1) = make_int4(1, 2, 3, 4); break;
        case 8: assert(data[0] == 5); break;
        case 9: function(); break;
        case 10: { int* maybe = nullptr; if (data[0]) maybe = data; *maybe = 1; break; }
        case 11: data[0] = deep(1); break;
        case 12: { typedef int Loose __attribute__((aligned(1))); *(Loose*)((char*)data + 1) = 1; }
      }
      data[1] = own[how % 4] + shared[how % 4];
    }
    int main(int, char** words) {
      int *data, **table, on_host;
      cudaMalloc(&data, 32);
      cudaMemset(data, 0, 32);
      cudaMalloc(&table, 16);
      int* entries[] = {nullptr, data};
      cudaMemcpy(table, entries, 16, cudaMemcpyHostToDevice);
      fail<<<1, 1>>>(atoi(words[1]), data, table, &on_host, nullptr);
      printf("%d", cudaDeviceSynchronize());
    }
"""


def test_a_kernel_that_goes_wrong_fails_with_cudas_code_and_its_line(nvcc, shell):
    nvcc("app.cu", "-o", "app", files={"app.cu": FAILING})
    for how, code in enumerate([700] * 6 + [716, 716, 710, 700, 700, 700, 716]):
        done = shell("./app", how)
        assert (how, done.stdout) == (how, str(code))
        assert f"app.cu:{3 if how == 11 else 8 + how} in " in done.stderr


def test_what_the_standard_library_would_throw_fails_the_launch():
    source = """
        #include <array>
        __global__ void pick(int* out, int i) { *out = std::array{4, 5}.at(i); }
    """
    pick, out = lw.compile_cuda(source, ["--expt-relaxed-constexpr"])["pick"][1, 1], np.zeros(1, np.int32)
    pick(out, 1)
    assert out[0] == 5
    with pytest.raises(lw.DeviceError, match="the standard library threw std::out_of_range"):
        pick(out, 2)


def test_a_kernel_cannot_write_to_what_is_constant(nvcc, shell):
    source = """
        #include <cstdio>
        __constant__ int table[4];
        __device__ const int fixed[2] = {1, 2};
        __device__ int plain[4];
        __global__ void change(int how) {
          if (how == 0) table[1] = 1;
          if (how == 1) atomicAdd(table + how, 1);
          if (how == 2) const_cast<int*>(fixed)[how - 1] = 1;
          if (how >= 3) (how == 3 ? table : plain)[2] = table[0];
        }
        int main(int, char** words) {
          change<<<1, 1>>>(atoi(words[1]));
          printf("%d", cudaDeviceSynchronize());
        }
    """
    nvcc("app.cu", "-o", "app", files={"app.cu": source})
    for how, name in enumerate(["table", "table", "fixed", "table"]):
        done = shell("./app", how)
        assert done.stdout == "700"
        assert f"a write to '{name}', which is constant" in done.stderr
        assert f"app.cu:{6 + how} in " in done.stderr
    assert shell("./app", 4).stdout == "0"


def test_pointers_in_short_local_arrays_are_traced(nvcc):
    source = """
        struct Planes { int* data[3]; int scale[3]; };
        __global__ void mix(Planes planes, int* out, int count) {
          for (int k = 0; k < count; ++k) out[threadIdx.x] += planes.data[k][threadIdx.x] * planes.scale[k];
        }
        __global__ void flip(int* a, int* b, int steps, int mask) {
          int* sides[2] = {a, b};
          for (int k = 0; k < steps; ++k) sides[(k + 1) & mask][threadIdx.x] += sides[k & 1][threadIdx.x];
        }
    """
    assert "reachable" not in nvcc("--lanewise-ir", "app.cu", files={"app.cu": source}).stdout
    flip = lw.compile_cuda(source)["flip"][1, 40]
    a, b = np.arange(40, dtype=np.int32), np.ones(40, np.int32)
    flip(a, b, 3, 1)
    assert (a.tolist(), b.tolist()) == (list(range(1, 80, 2)), list(range(2, 120, 3)))
    with pytest.raises(lw.DeviceError, match="out of bounds for 'sides', which has 2 elements"):
        flip(a, b, 3, 3)


@pytest.mark.parametrize(
    ("declarations", "code", "message"),
    [
        ("__device__ int first(int, ...) { return 1; }", "*out = first(1, 2);", "a variable number of arguments"),
        ("__device__ int elsewhere();", "*out = elsewhere();", "'elsewhere' has no definition in this file's device"),
        ("extern __device__ int far;", "*out = far;", "the variable 'far' has no definition"),
        (
            "__device__ void again(int n) { __syncthreads(); if (n) again(n - 1); }",
            "again(*out);",
            "a barrier in a rec",
        ),
    ],
)
def test_what_is_not_supported_is_an_error_at_its_line(cuda_error, declarations, code, message):
    error = cuda_error(f"{declarations}\n__global__ void k(int* out) {{\n{code}\n}}\n")
    assert message in error
    assert re.search(r"--> \S*app.cu:[13] in ", error)


def test_cxx_abstractions_leave_no_trace_in_the_ir(nvcc):
    source = """
        #include <algorithm>
        struct Span {
          float* first; int size;
          __device__ float* begin() const { return first; }
          __device__ float* end() const { return first + size; }
          __device__ Span part(int start, int count) const { return {first + start, count}; }
        };
        struct Sum { float value = 0; __device__ virtual void add(float x) { value += x; } };
        template <class F> __device__ void each(const Span& span, F&& visit) { for (float& x : span) visit(x); }
        __global__ void k(Span all, float* out) {
          const int i = blockIdx.x * blockDim.x + threadIdx.x;
          Sum sum;
          each(all.part(4 * i, 4), [&](float x) { sum.add(std::max(x, 0.f)); });
          out[i] = sum.value;
        }
    """
    text = nvcc("--lanewise-ir", "--expt-relaxed-constexpr", "app.cu", files={"app.cu": source}).stdout
    code = text[: text.index("\nsite ")]
    assert "globalIdx.x" in code
    assert re.search(r"\n +for ", code)
    assert re.findall(r"\n(?:local|function) |reachable|raise|unit=", code) == []


def test_random_functions_give_what_they_give_on_the_host(run_cuda):
    lines = run_cuda(program(range(12)), "-w").stdout.splitlines()
    assert [re.fullmatch(r"(seed_\d+) [0-9a-f]+", line)[1] for line in lines] == [f"seed_{k}" for k in range(12)]


def test_an_index_that_wraps_within_a_warp_does_so_as_on_a_gpu(monkeypatch):
    monkeypatch.setenv("LANEWISE_TAILOR", "never")
    module = lw.compile_cuda("""
        __global__ void up(int* out, unsigned start, long back) { (out - back)[start + threadIdx.x] = 1; }
        __global__ void down(int* out, int start, long back) { (out - back)[start - int(threadIdx.x)] = 1; }
    """)
    for name, start, back in [("up", 2**32 - 5, 2**32 - 5), ("down", 4 - 2**31, -27 - 2**31)]:
        out = np.zeros(32, np.int32)
        with pytest.raises(lw.DeviceError, match=r"thread \(5, 0, 0\)"):
            module[name][1, 32](out, start, back)
        assert out.sum() == 5


def test_a_function_for_both_sides_that_a_kernel_calls_cannot_call_the_hosts(cuda_error):
    source = """
        int on_host() { return 1; }
        __host__ __device__ int both() { return on_host(); }
        __global__ void k(int* out) { *out = both(); }
    """
    assert re.search(r"app.cu:2:\d+: error: .*'on_host'", cuda_error(source))


def test_a_header_that_only_a_real_toolkit_has_is_not_found(cuda_error):
    assert "'cublasXt.h' file not found" in cuda_error("#include <cublasXt.h>\n")


def test_a_member_may_have_a_type_whose_alignment_a_typedef_has_lowered():
    source = """
        typedef int Loose __attribute__((aligned(1)));
        struct Record { char tag; Loose value; };
        __global__ void fill(char* bytes) { reinterpret_cast<Record*>(bytes)[1].value = 0x04030201; }
    """
    memory = np.zeros(10, np.int8)
    lw.compile_cuda(source)["fill"][1, 1](memory)
    assert memory.tolist() == [0] * 6 + [1, 2, 3, 4]


def test_a_conditions_variable_lasts_through_the_step_and_a_long_double_keeps_the_hosts_layout(nvcc, shell):
    source = """
        #include <cstdio>
        struct Tested {
          int& log;
          int id;
          __host__ __device__ ~Tested() { log = log * 11 + id, id = -1; }
          __host__ __device__ explicit operator bool() const { return id % 5; }
        };
        struct Mixed { char tag; long double unused; int after; };
        __host__ __device__ void show(Mixed mixed) {
          int log = 0;
          for (int i = mixed.tag; Tested tested{log, i}; log += tested.id * ++i) {
            if (i % 2) continue;
            log += 7;
          }
          printf("%d %d %d\\n", log, mixed.after, int(sizeof mixed));
        }
        __global__ void kernel(Mixed mixed) { show(mixed); }
        int main() {
          show({1, 2, 300});
          kernel<<<1, 1>>>({1, 2, 300});
          cudaDeviceSynchronize();
        }
    """
    nvcc("app.cu", "-o", "app", files={"app.cu": source})
    assert shell("./app").stdout == "549389 300 48\n" * 2
