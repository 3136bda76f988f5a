// What nvcc takes, and Clang alone would not.
#include <cstdio>

struct Counter {
  int count = 5;
  __host__ __device__ int next() const;
};
int Counter::next() const { return count + 1; }

__global__ void declared_first(int* out);
void declared_first(int* out) {
  __shared__ Counter counters[2];
  counters[threadIdx.x].count = 10 * (threadIdx.x + 1);
  __syncthreads();
  const int narrowed[] = {threadIdx.x};
#pragma unroll
  out[narrowed[0]] = counters[1 - threadIdx.x].next();
}

template <class T>
__device__ T half_of(T x) {
  return x / 2;
}
template <>
char half_of<char>(char) {
  return 1;
}

template <class T>
__global__ void halve(T* x) {
  *x = half_of(*x) + half_of('a');
}
template void halve<int>(int*);

int main() {
  int* out;
  cudaMallocManaged(&out, 2 * sizeof(int));
  declared_first<<<1, 2>>>(out);
  halve<<<1, 1>>>(out);
  cudaDeviceSynchronize();
  std::printf("%d %d %d\n", out[0], out[1], Counter().next());
}
