// nvcc: -arch=sm_90
// CUB's warp, block and device primitives, and libcu++'s atomics, barriers and containers.
#include <cstdio>
#include <cub/cub.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/std/array>
#include <cuda/std/complex>
#include <cuda/std/tuple>

constexpr int kThreads = 64, kEach = 4, kCount = 5000;

__global__ void in_block(const int* in, int* sorted, int* scanned, double* sums) {
  using Load = cub::BlockLoad<int, kThreads, kEach, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<int, kThreads, kEach>;
  using Scan = cub::BlockScan<int, kThreads>;
  using Reduce = cub::BlockReduce<double, kThreads>;
  using WarpScan = cub::WarpScan<float, 8>;
  __shared__ union {
    Load::TempStorage load;
    Sort::TempStorage sort;
    Scan::TempStorage scan;
    Reduce::TempStorage reduce;
  } room;
  __shared__ WarpScan::TempStorage warps[kThreads / 8];

  int items[kEach];
  Load(room.load).Load(in, items);
  __syncthreads();
  Sort(room.sort).Sort(items);
  cub::StoreDirectBlocked(threadIdx.x, sorted, items);
  __syncthreads();
  Scan(room.scan).ExclusiveSum(items, items);
  cub::StoreDirectBlocked(threadIdx.x, scanned, items);
  __syncthreads();
  float partial;
  WarpScan(warps[threadIdx.x / 8]).InclusiveSum(threadIdx.x * 0.5f, partial);
  const double total = Reduce(room.reduce).Sum(partial, kThreads - 3);
  if (threadIdx.x == 0) sums[0] = total;
}

__global__ void with_libcudacxx(const int* in, int* out, double* sums) {
  __shared__ alignas(16) int tile[kThreads];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  for (int round = 0; round < 3; ++round) {
    cuda::memcpy_async(&tile[threadIdx.x], in + round * kThreads + threadIdx.x, cuda::aligned_size_t<4>(4), barrier);
    barrier.arrive_and_wait();
    const cuda::std::array<int, 2> pair = {tile[kThreads - 1 - threadIdx.x], tile[threadIdx.x ^ 1]};
    cuda::atomic_ref<int, cuda::thread_scope_device>(out[0]).fetch_add(pair[0] * int(threadIdx.x),
                                                                       cuda::memory_order_relaxed);
    cuda::atomic_ref<int>(out[1]).fetch_max(pair[1]);
    barrier.arrive_and_wait();
  }
  const cuda::std::complex<double> z(threadIdx.x, blockIdx.x + 1);
  const auto [real, imaginary] = cuda::std::make_tuple((z * z).real(), (z * z).imag());
  cuda::atomic_ref<double>(sums[1]) += real + imaginary;
}

void show(const char* name, const int* values, int count) {
  cudaDeviceSynchronize();
  unsigned hash = 0;
  for (int i = 0; i < count; ++i) hash = hash * 31 + values[i];
  printf("%s: %d values, from %d to %d, hash %u\n", name, count, values[0], values[count - 1], hash);
}

template <class Algorithm>
void run(Algorithm algorithm) {
  void* room = nullptr;
  size_t bytes = 0;
  algorithm(room, bytes);
  cudaMalloc(&room, bytes);
  if (const cudaError_t error = algorithm(room, bytes)) printf("%s\n", cudaGetErrorName(error));
  cudaFree(room);
}

int main() {
  int *in, *out, *more;
  double* sums;
  for (int** array : {&in, &out, &more}) cudaMallocManaged(array, kCount * sizeof(int));
  cudaMallocManaged(&sums, 2 * sizeof(double));
  for (int i = 0; i < kCount; ++i) in[i] = i * 7919 % 1009 - 400;
  sums[1] = 0;

  in_block<<<1, kThreads>>>(in, out, more, sums);
  show("block sort", out, kThreads * kEach);
  show("block scan", more, kThreads * kEach);
  out[0] = out[1] = 0;
  with_libcudacxx<<<2, kThreads>>>(in, out, sums);
  show("atomics", out, 2);
  printf("sums %.1f %.1f\n", sums[0], sums[1]);

  run([&](void* room, size_t& bytes) { return cub::DeviceReduce::Sum(room, bytes, in, out, kCount); });
  show("device sum", out, 1);
  run([&](void* room, size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(room, bytes, in, out, 11, -400, 600, kCount);
  });
  show("device histogram", out, 10);
  printf("%s\n", cudaGetErrorName(cudaGetLastError()));
}
