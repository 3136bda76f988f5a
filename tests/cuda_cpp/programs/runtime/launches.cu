// The ways to launch, the limits of a launch, and the codes of errors.
#include <cooperative_groups.h>

#include <cstdio>

#define SHOW(call) printf("%s: %s\n", #call, cudaGetErrorName(call))

struct Mixed {
  char small;
  double wide;
  int* target;
  short last;
};

__global__ void unpack(Mixed mixed, bool negates, long long more) {
  const int sum = mixed.small + (int)mixed.wide + mixed.last + (int)(more >> 32);
  *mixed.target = negates ? -sum : sum;
}

__global__ void __launch_bounds__(64) mirror(int* result, int count) {
  extern __shared__ int values[];
  __shared__ int own[16];
  own[threadIdx.x % 16] = values[count - 1] = count;
  __syncthreads();
  *result = values[count - 1] + own[3];
}

__global__ void count_blocks(int* counts) {
  if (threadIdx.x == 0) atomicAdd(&counts[0], 1);
  cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0 && counts[0] == gridDim.x) atomicAdd(&counts[1], 1);
}

__global__ void allocate(int* result, size_t bytes) {
  void* block = malloc(bytes);
  *result = block != nullptr;
  free(block);
}

__global__ void store(int* target) { *target = 1; }

int* result;
int fetch(int index = 0) {
  int value = -1;
  cudaMemcpy(&value, result + index, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

int main() {
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
  cudaMalloc(&result, 2 * sizeof(int));
  Mixed mixed = {-3, 20.5, result, -100};
  bool negates = true;
  long long more = 5000LL << 32;
  unpack<<<1, 1>>>(mixed, false, more);
  printf("chevrons give %d\n", fetch());
  void* arguments[] = {&mixed, &negates, &more};
  cudaLaunchKernel((void*)unpack, 1, 1, arguments, 0, 0);
  printf("cudaLaunchKernel gives %d\n", fetch());
  cudaLaunchConfig_t configuration = {1, 1};
  cudaLaunchKernelEx(&configuration, unpack, mixed, 0, 0);
  printf("cudaLaunchKernelEx gives %d\n", fetch());

  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, mirror);
  printf("at most %d threads, with %zu static bytes\n", attributes.maxThreadsPerBlock, attributes.sharedSizeBytes);
  mirror<<<1, 16, 60000>>>(result, 15000);
  SHOW(cudaPeekAtLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaFuncSetAttribute(mirror, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
  mirror<<<1, 16, 60000>>>(result, 15000);
  printf("after opting in: %d\n", fetch());
  for (dim3 block : {dim3(65), dim3(0), dim3(1, 1, 65)}) {
    mirror<<<1, block, 4>>>(result, 1);
    printf("a block of (%u, %u, %u) fails: %d\n", block.x, block.y, block.z, cudaGetLastError() != cudaSuccess);
  }

  int blocks, threads, multiprocessors;
  cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, store);
  printf("the best block has %d threads\n", threads);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, count_blocks, 256, 0);
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaMemset(result, 0, 2 * sizeof(int));
  void* counts[] = {&result};
  SHOW(cudaLaunchCooperativeKernel(count_blocks, blocks * multiprocessors, 256, counts));
  printf("all blocks met: %d\n", fetch(1) == blocks * multiprocessors);
  SHOW(cudaLaunchCooperativeKernel(count_blocks, 1 << 20, 256, counts));

  allocate<<<1, 1>>>(result, 16 << 20);
  printf("16 MiB fit the heap: %d\n", fetch());
  allocate<<<1, 1>>>(result, 64 << 20);
  printf("64 MiB fit the heap: %d\n", fetch());

  int host[4];
  void* huge;
  cudaEvent_t never;
  float milliseconds;
  cudaEventCreate(&never);
  SHOW(cudaSetDevice(99));
  SHOW(cudaMalloc(&huge, size_t{1} << 50));
  SHOW(cudaFree(host));
  SHOW(cudaFree(result + 1));
  SHOW(cudaMemcpy(result, host, 1 << 30, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(result, host, 4, (cudaMemcpyKind)7));
  SHOW(cudaMemcpy2D(result, 2, host, 4, 4, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpyToSymbol(host, host, 4));
  SHOW(cudaEventElapsedTime(&milliseconds, never, never));
  SHOW(cudaGetLastError());

  store<<<1, 1>>>(nullptr);
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaMalloc(&huge, 4));
  SHOW(cudaMemcpy(host, result, 4, cudaMemcpyDeviceToHost));
  printf("%s\n", cudaGetErrorString(cudaErrorIllegalAddress));
}
