// What nvcc takes, and Clang alone would not.
#include <cstdio>
#include <type_traits>

struct Counter {
  int count = 5;
  __host__ __device__ int next() const;
};
int Counter::next() const { return count + 1; }

__global__ void swap(int* out) {
  __shared__ Counter counters[2];
  counters[threadIdx.x].count = 10 * (threadIdx.x + 1);
  __syncthreads();
  const int narrowed[] = {threadIdx.x};
#pragma unroll
  out[narrowed[0]] = counters[1 - threadIdx.x].next();
}

int half_of(int x);
__host__ __device__ int half_of(int x) { return x / 2; }

__global__ void halve(int* x) { *x = half_of(*x) + half_of(2); }

template <class T>
__device__ T next_of(T x) {
  return x + 1;
}
template <>
char next_of<char>(char) {
  return 0;
}
template int next_of<int>(int);

__global__ void declare(int* x) {
  __shared__ alignas(64) char aligned[3];
  __device__ __shared__ int one;
  extern __shared__ int sized[2];
  aligned[0] = one = sized[1] = 1;
  switch (*x) {
    case 11:
      int next = next_of(*x) + next_of('a');
      *x = next + (unsigned)&aligned[0] % 64 - aligned[0] * one * sized[1];
      break;
    case 12: break;
  }
}

template <class... Cases>
struct Overloads : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloads(Cases...) -> Overloads<Cases...>;

struct Widen {
  __device__ double operator()(int x) const { return x; }
};
static_assert(std::is_same_v<std::invoke_result_t<Widen, int>, double>);

short on_host(int x) { return x; }
__host__ __device__ int used_by_the_host_alone(int x) { return on_host(x); }

__global__ void name_the_other_side(int* x) {
  const decltype(on_host(1)) bytes = sizeof(on_host(1));
  *x += Overloads{[](int) { return 0; }, [](short each) { return each - 2; }}(bytes);
}

int main(int count, char**) {
  int zeros[count + 1] = {0};
  int* out;
  cudaMallocManaged(&out, 2 * sizeof(int));
  swap<<<1, 2>>>(out);
  halve<<<1, 1>>>(out);
  declare << <1, 1 >> >(out + zeros[count]);
  name_the_other_side<<<1, 1>>>(out + used_by_the_host_alone(0));
  cudaDeviceSynchronize();
  std::printf("%d %d %d\n", out[0], out[1], Counter().next());
}
