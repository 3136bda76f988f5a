// What the programs of this folder share.
#pragma once

#include <cstdio>
#include <cstdlib>

template <class T>
T* managed(size_t count) {
  T* memory = nullptr;
  cudaMallocManaged(&memory, count * sizeof(T));
  cudaMemset(memory, 0, count * sizeof(T));
  cudaDeviceSynchronize();
  return memory;
}

inline void finish() {
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  if (error == cudaSuccess) return;
  printf("%s\n", cudaGetErrorName(error));
  exit(1);
}

/// The same 64 well-mixed bits for the same seed, on the host and the device.
__host__ __device__ inline unsigned long long mixed(unsigned long long seed) {
  seed = (seed + 1) * 0x9e3779b97f4a7c15ULL;
  seed = (seed ^ seed >> 31) * 0xd6e8feb86659fd93ULL;
  return seed ^ seed >> 32;
}

/// Prints a row's first and last values, and a digest of them all.
inline void print_row(const char* text, const unsigned long long* values, int count) {
  unsigned long long digest = 0;
  for (int k = 0; k < count; ++k) digest = mixed(digest ^ values[k]);
  printf("%s: %llx .. %llx, digest %08x\n", text, values[0], values[count - 1], unsigned(digest));
}

// With a list of `ROW(expression)`, a kernel that has `out`, `i` and `n` uses the first, and the host the second.
#define STORE_ROW(...) out[i] = (__VA_ARGS__), out += n;
#define PRINT_ROW(...) print_row(#__VA_ARGS__, out, n), out += n;
