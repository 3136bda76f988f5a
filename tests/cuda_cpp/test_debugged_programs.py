"""`lanewise debug` on executables."""

SOURCE = """
    struct Pair { float x; int n; };
    template <class T> __device__ T twice(const T& value) {
      return value + value;
    }
    __global__ void scale(float* a, Pair by) {
      __shared__ float tile[64];
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      Pair mine = {a[i], i};
      tile[threadIdx.x] = mine.x;
      __syncthreads();
      a[i] = twice(tile[63 - threadIdx.x]) * by.x;
    }
    int main() {
      float* a;
      cudaMallocManaged(&a, 128 * sizeof(float));
      for (int i = 0; i < 128; ++i) a[i] = i;
      scale<<<2, 64>>>(a, Pair{0.5f, 3});
      cudaDeviceSynchronize();
      return a[5] != 58;
    }
"""


def test_one_gdb_stops_in_a_kernel_and_on_the_host_and_prints_cpp(shell, nvcc):
    nvcc("-g", "app.cu", "-o", "app", files={"app.cu": SOURCE})
    commands = ["break app.cu:11 if i == 69", "break app.cu:19", "run", "print a[i] + tile[3]", "print mine"]
    commands += ["print by.n", "step", "backtrace", "continue", "print a[5]", "continue"]
    said = shell("lanewise", "debug", "--batch", *(word for each in commands for word in ("-ex", each)), "./app").stdout
    assert "[block (1, 0, 0), thread (5, 0, 0), lane 5]" in said
    printed = [line for line in said.splitlines() if line.startswith("$")]
    assert printed == ["$1 = 136", "$2 = {x = 69, n = 69}", "$3 = 3", "$4 = 58"]
    assert "#0  twice<float> (value=122) at app.cu:3" in said
    assert "<launch> () at app.cu:17" in said
