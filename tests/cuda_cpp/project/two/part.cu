#include "../parts.h"

static __device__ int result;
static __global__ void compute() { result += twice(4) + offset; }

int from_two() {
  int value = 0;
  compute<<<1, 1>>>();
  cudaMemcpyFromSymbol(&value, result, sizeof value);
  return value;
}
