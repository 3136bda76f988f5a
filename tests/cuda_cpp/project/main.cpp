#include <cuda_runtime.h>

#include <cstdio>

#include "parts.h"

int main() {
  const int one = from_one(), two = from_two();
  std::printf("%d %d %d %s\n", one, two, count_devices(), cudaGetErrorName(cudaDeviceSynchronize()));
}
