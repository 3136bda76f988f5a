// Bugs in calls of the runtime, in the form of kernels.cu.
#include "cases.h"

__constant__ float weights[4];

__global__ void nothing() {}

__global__ void number(int* values, int count) {
  if (threadIdx.x < count) values[threadIdx.x] = threadIdx.x;
}

CASE(copy_too_much) {
  double on_host[8] = {};
  const Zeros<float> values(8);
  const size_t bytes = kFixed ? 8 * sizeof(float) : sizeof on_host;
  cudaMemcpy(values, on_host, bytes, cudaMemcpyHostToDevice);  // finds out-of-bounds: the destination needs 64 bytes
}

CASE(fill_too_much) {
  const Zeros<int> values(8);
  cudaMemset((int*)values + 4, 0, kFixed ? 16 : 32);  // finds out-of-bounds: 32 bytes from offset 16
}

CASE(past_a_symbol) {
  const float on_host[5] = {};
  cudaMemcpyToSymbol(weights, on_host, kFixed ? 16 : 20);  // finds out-of-bounds: the 16 bytes of `weights`
}

CASE(double_free) {
  int* values;
  cudaMalloc(&values, 4);
  cudaFree(values);
  if (kFixed) values = nullptr;
  cudaFree(values);  // finds invalid-pointer: and freed at calls.cu
}

CASE(free_the_middle) {
  int* values;
  cudaMalloc(&values, 16);
  if (!kFixed) cudaFree(values + 1);  // finds invalid-pointer: 4 bytes inside
  cudaFree(values);
}

CASE(wrong_free) {
  int* pinned;
  cudaMallocHost(&pinned, 16);
  if (!kFixed) cudaFree(pinned);  // finds invalid-pointer: needs cudaFreeHost
  cudaFreeHost(pinned);
}

CASE(copy_after_free) {
  int *values, on_host;
  cudaMalloc(&values, 4);
  cudaMemset(values, 0, 4);
  if (!kFixed) cudaFree(values);
  cudaMemcpy(&on_host, values, 4, cudaMemcpyDeviceToHost);  // finds invalid-pointer: the source points to the 4 bytes
  if (kFixed) cudaFree(values);
}

CASE(swapped_sides) {
  int on_host;
  const Zeros<int> value(1);
  const cudaMemcpyKind kind = kFixed ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice;
  cudaMemcpy(&on_host, value, 4, kind);  // finds invalid-pointer: the destination points to the host's memory
}

CASE(block_too_large) {
  nothing<<<1, kFixed ? 1024 : 2048>>>();  // finds api-error: at most 1024 threads
}

CASE(empty_grid) {
  const int count = 100;
  nothing<<<(count + (kFixed ? 255 : 0)) / 256, 256>>>();  // finds api-error: a positive number of blocks
}

CASE(too_much_shared_memory) {
  if (kFixed) cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536);
  nothing<<<1, 1, 65536>>>();  // finds api-error: unless cudaFuncSetAttribute allows more
}

CASE(destroyed_event) {
  cudaEvent_t event;
  cudaEventCreate(&event);
  if (!kFixed) cudaEventDestroy(event);
  cudaEventRecord(event);  // finds api-error: has been destroyed
}

CASE(copy_unwritten) {
  int *values, on_host[32];
  cudaMalloc(&values, sizeof on_host);
  number<<<1, 32>>>(values, kFixed ? 32 : 31);
  cudaMemcpy(on_host, values, sizeof on_host, cudaMemcpyDeviceToHost);  // finds uninitialized: 1 of the 32 elements
  cudaFree(values);
}

CASE(leak) {
  int* values;
  cudaMalloc(&values, 400);  // notes leak: 400 bytes were never freed
  if (kFixed) cudaFree(values);
}
