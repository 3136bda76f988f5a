// What the programs of bugs share.
#pragma once

#include <cassert>
#include <cstring>
#include <vector>

#ifdef FIXED
constexpr bool kFixed = true;
#else
constexpr bool kFixed = false;
#endif

template <class T>
struct Zeros {
  explicit Zeros(size_t count) {
    cudaMalloc(&data, count * sizeof(T));
    cudaMemset(data, 0, count * sizeof(T));
  }
  ~Zeros() { cudaFree(data); }
  operator T*() const { return data; }

  T* data;
};

template <class T>
struct Copy : Zeros<T> {
  explicit Copy(T value) : Zeros<T>(1) { cudaMemcpy(this->data, &value, sizeof value, cudaMemcpyHostToDevice); }
};

struct Stream {
  Stream() { cudaStreamCreate(&handle); }
  operator cudaStream_t() const { return handle; }

  cudaStream_t handle;
};

struct Case {
  const char* name;
  void (*run)();
};
std::vector<Case> cases;

#define CASE(name)                                                  \
  void name();                                                      \
  const int name##_is_listed = (cases.push_back({#name, name}), 0); \
  void name()

int main(int count, char** arguments) {
  for (const Case& each : cases) {
    if (count > 1 && strcmp(arguments[1], each.name) != 0) continue;
    each.run();
    cudaDeviceSynchronize();
  }
}
