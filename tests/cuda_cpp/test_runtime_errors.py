"""What the CUDA runtime says to programs that go wrong."""


def test_a_fault_names_its_line_and_stays_until_a_reset(run_cuda):
    done = run_cuda(r"""
        __global__ void store(int* where) {
          *where = 1;
        }
        int main() {
          store<<<1, 1>>>(nullptr);
          printf("%d\n", cudaDeviceSynchronize());
          cudaGetLastError();
          int* memory;
          printf("%d\n", cudaMalloc(&memory, 4));
          cudaDeviceReset();
          printf("%d\n", cudaMalloc(&memory, 4));
        }
    """)
    assert done.stdout.split() == ["700", "700", "0"]
    assert "app.cu:2" in done.stderr


def test_a_bad_pointer_in_a_copy_is_an_error_and_the_program_goes_on(run_cuda):
    done = run_cuda(r"""
        #include <sys/mman.h>
        int main() {
          char *memory, *freed, host[64];
          cudaMalloc(&memory, 32);
          cudaMalloc(&freed, 32);
          cudaFree(freed);
          void* locked = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
          for (cudaError_t error : {cudaMemcpy(memory, (void*)64, 32, cudaMemcpyHostToDevice),
                                    cudaMemcpy(locked, memory, 32, cudaMemcpyDeviceToHost),
                                    cudaMemcpy(host, memory, 64, cudaMemcpyDeviceToHost),
                                    cudaMemcpy(freed, host, 32, cudaMemcpyHostToDevice),
                                    cudaMemset(nullptr, 0, 32),
                                    cudaMemcpy(memory, locked, 32, cudaMemcpyHostToDevice)}) {
            puts(cudaGetErrorName(error));
          }
        }
    """)
    assert done.stdout.split() == ["cudaErrorInvalidValue"] * 5 + ["cudaSuccess"]


def test_a_function_that_is_missing_is_named_by_the_compiler(cuda_error):
    message = cuda_error("int main() {\n  cudaIpcCloseMemHandle(nullptr);\n}")
    assert "app.cu:2" in message
    assert "cudaIpcCloseMemHandle" in message
