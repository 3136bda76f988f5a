// Runs a function on the device and on the host, for each of some threads, and prints whether the results agree.
#pragma once

#include <cstdio>
#include <vector>

#define BOTH __host__ __device__

template <long long (*function)(int)>
__global__ void call_in_each_thread(long long* results) {
  results[threadIdx.x] = function(threadIdx.x);
}

inline void compare(const char* name, void (*kernel)(long long*), long long (*function)(int)) {
  constexpr int kThreads = 70;
  long long* on_device;
  cudaMalloc(&on_device, kThreads * sizeof(long long));
  kernel<<<1, kThreads>>>(on_device);
  std::vector<long long> results(kThreads);
  const cudaError_t error = cudaMemcpy(results.data(), on_device, kThreads * sizeof(long long), cudaMemcpyDeviceToHost);
  cudaFree(on_device);
  unsigned long long sum = 0;
  for (int thread = 0; thread < kThreads; ++thread) {
    if (results[thread] != function(thread)) {
      printf("%s: thread %d has %lld, not %lld (%s)\n", name, thread, results[thread], function(thread),
             cudaGetErrorName(error));
      return;
    }
    sum = sum * 31 + results[thread];
  }
  printf("%s %llx\n", name, sum);
}

#define COMPARE(function) compare(#function, call_in_each_thread<function>, function)
