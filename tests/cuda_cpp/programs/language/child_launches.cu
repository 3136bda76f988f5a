// nvcc: -rdc=true
// Kernels launch kernels: in order within a stream, recursively, and last of all in the tail.
#include <cstdio>

struct Range {
  int* data;
  int first, count;
};

template <int factor>
__global__ void scale(Range range, char added) {
  int& own = range.data[range.first + threadIdx.x];
  own = own * factor + added;
}

__global__ void total(const int* data, int* sum) { atomicAdd(sum, data[threadIdx.x]); }

__device__ void finish(const Range& range) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  scale<0><<<1, range.count, 0, stream>>>(range, range.first);
  scale<10><<<1, range.count, 0, stream>>>(range, 1);
  cudaStreamDestroy(stream);
}

__global__ void split(Range range, int* sum) {
  if (sum != nullptr && threadIdx.x == 0) total<<<1, range.count, 0, cudaStreamTailLaunch>>>(range.data, sum);
  const Range half = {range.data, range.first + int(threadIdx.x) * range.count / 2, range.count / 2};
  if (half.count == 2) return finish(half);
  split<<<1, 2>>>(half, nullptr);
}

int main() {
  int* data;
  cudaMallocManaged(&data, 17 * sizeof(int));
  cudaMemset(data, 0, 17 * sizeof(int));
  split<<<1, 2>>>({data, 0, 16}, data + 16);
  printf("%s:", cudaGetErrorName(cudaDeviceSynchronize()));
  for (int k = 0; k < 17; ++k) printf(" %d", data[k]);
  printf("\n");
}
