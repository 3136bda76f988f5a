// Device functions for test_linking.py. Those that return through their first parameter follow numba's convention.
#include <cuda_fp16.h>
#define LINKED extern "C" __device__

LINKED int multiply(float* result, float a, float b) {
  *result = a * b;
  return 0;
}

LINKED double cube_root(double x) { return cbrt(x); }

LINKED int divide(int* result, int a, int b) {
  if (b == 0) return 1;
  result[0] = a / b;
  result[1] = a % b;
  return 0;
}

LINKED int sum_row(float* result, const float* row, int length) {
  float total = 0;
  for (const float* each = row; each != row + length; ++each) total += *each;
  *result = total;
  return 0;
}

LINKED int fill(void*, int* items, int count, int value) {
  for (int k = 0; k < count; ++k) items[k] = value + k;
  return 0;
}

LINKED int last_of(double* result, void*, void*, long, long, const char* data, long length, long stride) {
  *result = *reinterpret_cast<const double*>(data + (length - 1) * stride);
  return 0;
}

template <class T>
__device__ void order(T& low, T& high) {
  const T smaller = min(low, high);
  high = max(low, high);
  low = smaller;
}

LINKED int median_of_neighbours(int value) {
  __shared__ int values[64];
  values[threadIdx.x] = value;
  __syncthreads();
  int three[3];
  for (int k = 0; k < 3; ++k) three[k] = values[(threadIdx.x + 63 + k) % 64];
  for (int k = 0; k < 3; ++k) order(three[k % 2], three[k % 2 + 1]);
  return three[1];
}

LINKED int warp_sum(int value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
  return value;
}

__constant__ int primes[] = {2, 3, 5, 7};
__device__ unsigned tickets = 10;

LINKED int prime(int k) { return primes[k]; }
LINKED unsigned take_ticket() { return atomicAdd(&tickets, 1); }
LINKED unsigned next_ticket() { return tickets; }

LINKED int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

LINKED int twice_half(__half* result, __half x) {
  *result = __hadd(x, x);
  return 0;
}

LINKED int through_table(int* first, int* second, int which) {
  int own = -1;
  int* table[3] = {first, second, &own};
  return *table[which];
}

LINKED void report(int value) {
  assert(value < 7);
  const char word[] = {char('a' + value), 'o', 0};
  printf("value %03d of %s, %.2f%% %*lld %c %s\n", value, "seven", value / 7.0, 4, -5ll * (1 << 10 * value),
         word[0], word);
}
