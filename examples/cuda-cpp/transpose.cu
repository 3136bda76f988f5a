// Transposes a matrix through shared memory. It lacks a barrier, and its tile has bank conflicts.
#include <cstdio>

#include <nvtx3/nvToolsExt.h>

struct Matrix {
  float* values;
  int width;
  __device__ float& at(int row, int column) const { return values[row * width + column]; }
};

__global__ void transpose(Matrix from, Matrix to) {
  __shared__ float tile[32][32];
  const int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = from.at(blockIdx.y * 32 + y, blockIdx.x * 32 + x);
  to.at(blockIdx.x * 32 + y, blockIdx.y * 32 + x) = tile[x][y];
}

int main() {
  const int width = 64;
  Matrix from = {nullptr, width}, to = {nullptr, width};
  cudaMallocManaged(&from.values, width * width * sizeof(float));
  cudaMallocManaged(&to.values, width * width * sizeof(float));
  for (int i = 0; i < width * width; ++i) from.values[i] = i;
  nvtxRangePush("step");
  transpose<<<dim3(2, 2), dim3(32, 32)>>>(from, to);
  cudaDeviceSynchronize();
  nvtxRangePop();
  cudaFree(from.values);
  cudaFree(to.values);
}
