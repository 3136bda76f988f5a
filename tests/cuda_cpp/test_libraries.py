"""How inline PTX, cuBLAS and cuRAND fail. What they compute is in programs/libraries."""

import pytest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wgmma.fence.sync.aligned;", "the PTX instruction 'wgmma.fence.sync.aligned' is not supported"),
        ("add.rz.f32 %0, %0, %0;", "the PTX instruction 'add.rz.f32' is not supported with '.rz'"),
        ("mov.f32 %0, %7;", "this asm has no operand %7"),
        ("ld.v2.f32 {%0}, [0]", "this PTX needs ';' at its end"),
    ],
)
def test_ptx_that_cannot_be_lowered_is_an_error_at_its_line(cuda_error, text, message):
    messages = cuda_error(f"""
        __global__ void kernel(float* x) {{
          asm("{text}" : "+f"(*x));
        }}
    """)
    assert message in messages
    assert "app.cu:2" in messages


def test_cublas_refuses_a_bad_size_at_once_and_a_bad_pointer_in_the_streams_order(run_cuda):
    done = run_cuda(
        """
        #include <cublas_v2.h>
        #include <curand.h>
        int main() {
          curandGenerator_t generator;
          printf("%d\\n", curandCreateGenerator(&generator, CURAND_RNG_QUASI_SOBOL32));
          cublasHandle_t handle;
          cublasCreate(&handle);
          float *a, one = 1;
          cudaMalloc(&a, 16 * sizeof(float));
          for (int leading = 3; leading <= 5; ++leading) {
            const int status =
                cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one, a, 4, a, leading, &one, a, 4);
            printf("%d %s\\n", status, cudaGetErrorName(cudaDeviceSynchronize()));
          }
        }
        """,
        "-lcublas",
        "-lcurand",
    )
    assert done.stdout == "103\n7 cudaSuccess\n0 cudaSuccess\n0 cudaErrorIllegalAddress\n"
    assert "only the generators XORWOW, MRG32k3a and Philox are supported" in done.stderr
    assert "B cannot have 4 rows and 4 columns with a leading dimension of 3" in done.stderr
    assert "in cublasSgemm, B needs 76 bytes, and its allocation ends after 64" in done.stderr
