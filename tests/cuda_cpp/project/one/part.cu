#include "../parts.h"

__device__ int offset = 100;
__device__ int twice(int x) { return 2 * x; }

// The other part.cu has the same two names.
static __device__ int result;
static __global__ void compute() { result += twice(3); }

int from_one() {
  int value = 0;
  compute<<<1, 1>>>();
  cudaMemcpyFromSymbol(&value, result, sizeof value);
  return value;
}
