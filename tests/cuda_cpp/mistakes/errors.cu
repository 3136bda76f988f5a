// Mistakes that do not compile. The comment above each has words that its message must have, parted by `...`.
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <vector>

__global__ void kernel(float* a, int n) {}
__device__ float on_device(float x) { return x; }
float on_host(float x) { return x; }
void plain(float* a) {}
int host_count = 3;
struct Point { Point() {} };

void launches(float* a, double* wide, std::vector<float> values) {
  // 'kernel' is a kernel ... kernel<<<blocks, threads>>>(...)
  kernel(a, 1);
  // 'plain' is launched, but it is not a kernel ... __global__ void plain
  plain<<<1, 1>>>(a);
  // needs both the number of blocks ... <<<blocks, threads>>>
  kernel<<<1>>>(a, 1);
  // three angle brackets ... <<<blocks, threads>>>
  kernel<<1, 32>>(a, 1);
  // has no arguments ... in parentheses
  kernel<<<1, 32>>>;
  // too few arguments ... one argument for each
  kernel<<<1, 32>>>(a);
  // 'double *' ... the kernel takes float *
  kernel<<<1, 32>>>(wide, 1);
  // std::vector<float> ... copy the data to memory from cudaMalloc
  kernel<<<1, 32>>>(values, 1);
}

void host_code(float* a, float* d) {
  // 'on_device' runs only on the device ... __host__ __device__
  on_device(1);
  // __shared__ ... declare it in a __global__
  __shared__ float tile[4];
  // needs the direction ... cudaMemcpyHostToDevice
  cudaMemcpy(d, a, 4);
  // takes the address of a pointer ... cudaMalloc(&pointer
  cudaMalloc(d, 4);
}

// cannot return a value ... store the result
__global__ int with_result();
// _global_ ... write __global__
_global_ void misspelled();
// 'half' ... #include <cuda_fp16.h>
__global__ void narrow(half* a);
struct Solver {
  // 'step' must be a free function ... move it out of the class
  __global__ void step() {}
};

__global__ void two_sides(float* a, int* b) {
  // 'on_host' runs only on the host ... write __device__ before it
  a[0] = on_host(1);
  // constructor of 'Point' ... __host__ __device__
  Point point;
  // 'host_count' is in the host's memory ... as an argument
  b[0] = host_count;
  // cannot use std::cout ... printf("%d\n", value)
  std::cout << b[0];
  // std::vector works only on the host ... an array of a constant size
  std::vector<int> values;
  // 'sort' runs only on the host ... before or after the launch
  std::sort(a, a + 4);
  // 'rand' runs only on the host ... curand_uniform
  b[0] = rand();
  // 'cudaMemset' runs only on the host ... before or after the launch
  cudaMemset(a, 0, 4);
  // cannot launch the kernel 'kernel' ... -rdc=true
  kernel<<<1, 1>>>(a, 1);
  // 'throw' ... no exceptions
  throw 1;
}

__global__ void inside(float* a, int* b, int n) {
  // size of a __shared__ array must be a constant ... extern __shared__
  __shared__ float tile[n];
  // explicit size ... extern __shared__
  __shared__ float open[];
  // cannot have an initial value ... __syncthreads()
  __shared__ int count = 0;
  // size of an array must be a constant ... the largest size
  float row[n];
  // operator[] ... write .x, .y or .z
  b[threadIdx] = 1;
  // invalid operands ... write .x, .y or .z
  b[0] = blockIdx * blockDim.x;
  // did you mean 'threadIdx'
  b[threadidx.x] = 1;
  // named, but not called ... add the parentheses
  __syncthreads;
  // takes the address ... atomicAdd(&a[i], value)
  atomicAdd(b[0], 1);
  // no atomicMax for floating-point numbers ... atomicCAS
  atomicMax(a, 1.0f);
  // __shfl_down is gone ... __shfl_down_sync(0xFFFFFFFF
  a[0] = __shfl_down(a[0], 1);
}
