// Runs the kernel of norms.py without lanewise, and prints "20 40 60":
//
//   lanewise emit norms.py --target cuda -o generated
//   nvcc -Igenerated main.cpp generated/norms.cu -o norms && ./norms
#include <cstdio>

#include "norms.h"

int main() {
  constexpr int kRows = 3, kColumns = 400;
  float* matrix = nullptr;
  float* norms = nullptr;
  cudaError_t status = cudaMallocManaged(&matrix, kRows * kColumns * sizeof(float));
  if (status == cudaSuccess) status = cudaMallocManaged(&norms, kRows * sizeof(float));
  if (status == cudaSuccess) {
    for (int row = 0; row < kRows; ++row) {
      for (int column = 0; column < kColumns; ++column) matrix[row * kColumns + column] = static_cast<float>(row + 1);
    }
    status = launch_row_norms(kRows, 128, matrix, kRows, kColumns, norms, kRows);
  }
  if (status == cudaSuccess) status = cudaDeviceSynchronize();
  if (status != cudaSuccess) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    return 1;
  }
  std::printf("%g %g %g\n", norms[0], norms[1], norms[2]);
}
