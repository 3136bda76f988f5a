// Launches the kernels of awkward_kernels.py and of the test's grid.py, and prints what they make.
#include <algorithm>
#include <cstdio>
#include <initializer_list>

#include "awkward_kernels.h"
#include "grid.h"

template <class Element>
Element* managed(std::initializer_list<Element> values) {
  Element* memory = nullptr;
  cudaMallocManaged(&memory, values.size() * sizeof(Element));
  std::copy(values.begin(), values.end(), memory);
  return memory;
}

template <class Element>
void show(cudaError_t launched, const Element* values, int count) {
  if (launched != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) std::printf("failed: ");
  for (int k = 0; k < count; ++k) std::printf("%g%c", double(float(values[k])), k + 1 < count ? ' ' : '\n');
}

int main() {
  float* reals = managed<float>({0, 0, 0, 0});
  show(launch_index_float32(1, 2, reals + 3, 2, -2, 11), reals, 4);
  float* pairs = managed<float>({1, 2, 3, 4, 5, 6});
  show(launch_rotate(1, 2, pairs, 2, 2, 0, 1, managed<bool>({false, true}), 2, true), pairs, 6);
  __half* halves = managed<__half>({1.0f, 2.0f, 3.0f, 4.0f, 5.0f, 6.0f});
  show(launch_halve(1, dim3(2, 2), halves, 2, 3, __half(0.5f)), halves, 6);
  int* whole = managed<int>({1, 2, 3});
  show(launch_reverse(1, 32, whole, 3, 0, nullptr, 80000), whole, 3);
  show(launch_swap_blocks(2, 1, whole, 3), whole, 3);
  std::puts(cudaGetErrorName(launch_halve(1, 1, halves, 1 << 16, 1 << 16, __half(1.0f))));
  launch_label(1, 1, reinterpret_cast<unsigned char*>(managed<float>({-1, 0})), 1);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
