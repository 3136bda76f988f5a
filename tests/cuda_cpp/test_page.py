"""Compiles the fragments of docs/cuda-cpp-support.md, in a program that gives them their names."""

from manual import samples

PROGRAM = """
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cublas_v2.h>
#include <cuda_fp16.h>
#include <curand_kernel.h>
#include <thrust/sort.h>
#include <vector>
namespace cg = cooperative_groups;

{language}
__global__ void device_library(const half* x, float* out, int i) {{
  const cg::thread_block block = cg::this_thread_block();
  {device_library}
  *out = sum;
}}
void on_host(std::vector<int> keys, cublasHandle_t handle, int m, int n, int k, float* a, float* b, float* c) {{
  float alpha = 1, beta = 0;
  {on_host}
}}
__global__ void libraries(unsigned seed, curandState state) {{
  {in_kernel}
}}
__global__ void ptx(int x, int y, int* out) {{
  {ptx}
  *out = x;
}}
"""


def test_the_fragments_on_the_page_compile(nvcc):
    language, device_library, libraries, ptx = (
        sample.text for sample in samples("docs/cuda-cpp-support.md") if sample.remark.endswith("test_page.py")
    )
    *on_host, in_kernel = libraries.splitlines()
    source = PROGRAM.format(
        language=language, device_library=device_library, on_host="\n".join(on_host), in_kernel=in_kernel, ptx=ptx
    )
    listing = nvcc("--lanewise-ir", "app.cu", files={"app.cu": source}).stdout
    assert all(f"// {name}\n" in listing for name in ("clear", "device_library", "libraries", "ptx"))
