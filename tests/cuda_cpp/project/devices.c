#include <cuda_runtime.h>

int count_devices(void) {
  int count = 0;
  cudaGetDeviceCount(&count);
  return count;
}
