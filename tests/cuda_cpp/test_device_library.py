"""What the programs of programs/device/ cannot show: errors, and how the headers live with the user's own code."""

from pathlib import Path

HEADERS = Path(__file__).parents[2] / "include" / "cuda-cpp"


def test_the_users_own_functions_and_macros_do_not_collide_with_the_librarys(run_cuda):
    source = """
        #define M 1
        #define N 2
        #define T 3
        #define WARP_SIZE 32
        #include <cooperative_groups/reduce.h>
        #include <mma.h>
        #include <algorithm>
        using namespace std;
        int max(int, int) { return 7; }
        __device__ double atomicAdd(double* to, double) { return *to = 8; }
        __global__ void k(double* out) {
          float sum = 1;
          sum += __float2half(0.5f);
          atomicAdd(out, 1.0);
          printf("%g %g %d\\n", *out, sum, int(min<long>(1L << 40, 3)));
        }
        int main() {
          double* out;
          cudaMalloc(&out, 8);
          k<<<1, 1>>>(out);
          cudaDeviceSynchronize();
          printf("%d\\n", max(1, 2));
        }
    """
    assert run_cuda(source, "-std=c++11").stdout == "8 1.5 3\n7\n"


def test_halves_work_in_plain_cpp(shell):
    source = """
        #include <cuda_bf16.h>
        #include <cstdio>
        int main() { std::printf("%g %g", float(half(2049) + half(0.25)), float(nv_bfloat16(half(257.5f)))); }
    """
    shell("g++", "-std=c++11", "-Wall", "-Wextra", "-Werror", "-I", HEADERS, "a.cpp", files={"a.cpp": source})
    assert shell("./a.out").stdout == "2048 258"


def test_freeing_a_block_twice_fails_the_launch_at_its_line(run_cuda):
    source = """
        __global__ void k() {
          void* block = malloc(40);
          free(block);
          free(block);
        }
        int main() {
          k<<<1, 1>>>();
          printf("%s", cudaGetErrorName(cudaDeviceSynchronize()));
        }
    """
    done = run_cuda(source, status=None)
    assert done.stdout == "cudaErrorIllegalAddress"
    assert "already free" in done.stderr
    assert "app.cu:4" in done.stderr


def test_an_access_that_has_met_one_allocation_still_tests_the_next_address(run_cuda):
    source = """
        __global__ void k(char** pointers, int count, int* sum) {
          for (int i = 0; i < count; ++i) {
            if (threadIdx.x < 3) atomicAdd(sum, pointers[i][threadIdx.x * 8]);
          }
        }
        int main() {
          char** pointers;
          int* sum;
          cudaMallocManaged(&pointers, 3 * sizeof(char*));
          cudaMallocManaged(&sum, 4);
          *sum = 0;
          for (int i = 0; i < 2; ++i) {
            cudaMalloc(pointers + i, 17);
            cudaMemset(pointers[i], i + 1, 17);
          }
          pointers[2] = pointers[1] + 1;
          for (int count = 2; count <= 3; ++count) {
            k<<<1, 32>>>(pointers, count, sum);
            puts(cudaGetErrorName(cudaDeviceSynchronize()));
            if (count == 2) printf("%d\\n", *sum);
          }
        }
    """
    assert run_cuda(source, status=None).stdout == "cudaSuccess\n9\ncudaErrorIllegalAddress\n"


def test_a_query_that_the_twin_cannot_answer_is_an_error_at_its_line(cuda_error):
    said = cuda_error("__global__ void k(int* p) {\n  *p = __isConstant(p);\n}\n")
    assert "__isConstant" in said
    assert "app.cu:2" in said


def test_optimised_host_code_survives_an_overflow_and_a_missing_return(run_cuda):
    source = """
        int report(int wrong) { printf("%d", wrong); }
        int main() {
          static unsigned squares[70000];
          int wrong = 0;
          for (unsigned i = 0; i < 70000; ++i) ((volatile unsigned*)squares)[i] = i * i;
          for (int i = 0; i < 70000; ++i) wrong += squares[i] != i * i;
          report(wrong);
        }
    """
    assert run_cuda(source, "-O2").stdout == "0"


def test_the_video_instructions_of_ptx_agree_with_the_intrinsics(run_cuda):
    source = """
        #define PTX(text) ({ unsigned d; asm(text " %0, %1, %2, %3;" : "=r"(d) : "r"(x), "r"(y), "r"(9)); d; })
        __global__ void k() {
          const unsigned x = threadIdx.x * 2654435761u, y = x * x + 0x7f80;
          const int agreed = __syncthreads_count(
              PTX("vabsdiff4.u32.u32.u32.add") == __vsadu4(x, y) + 9 && PTX("vsub4.u32.u32.u32") == __vsub4(x, y) &&
              PTX("vadd2.s32.s32.s32.sat") == __vaddss2(x, y) && PTX("vmin4.s32.s32.s32") == __vmins4(x, y));
          if (threadIdx.x == 0) printf("%d", agreed);
        }
        int main() {
          k<<<1, 256>>>();
          cudaDeviceSynchronize();
        }
    """
    assert run_cuda(source).stdout == "256"


def test_a_kernels_copies_keep_their_order_among_its_launches(run_cuda):
    source = """
        __device__ int from[300], to[300];
        __global__ void count() { from[threadIdx.x] += threadIdx.x; }
        __global__ void show() { printf("%x %x", to[0], to[299]); }
        __global__ void parent() {
          cudaMemsetAsync(from, 1, sizeof from);
          count<<<1, 300>>>();
          cudaMemcpyAsync(to, from, sizeof to, cudaMemcpyDeviceToDevice);
          show<<<1, 1>>>();
        }
        int main() {
          parent<<<1, 1>>>();
          cudaDeviceSynchronize();
        }
    """
    assert run_cuda(source, "-rdc=true").stdout == "1010101 101022c"
