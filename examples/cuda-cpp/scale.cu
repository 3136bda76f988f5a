// The smallest CUDA C++ program: lanewise nvcc -run examples/cuda-cpp/scale.cu
#include <cstdio>

__global__ void scale(float* a, float factor, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] *= factor;
}

int main() {
  float* a;
  cudaMallocManaged(&a, 1000 * sizeof(float));
  for (int i = 0; i < 1000; ++i) a[i] = i;
  scale<<<4, 256>>>(a, 2, 1000);
  cudaDeviceSynchronize();
  printf("%.1f\n", a[999]);
  cudaFree(a);
}
