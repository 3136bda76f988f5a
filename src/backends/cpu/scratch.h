#pragma once

#include <algorithm>
#include <cstddef>

#include "backends/cpu/host_memory.h"

namespace lanewise::cpu {

inline constexpr size_t kScratchAlignment = 64;

/// Memory that kernels work in. It only grows.
class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { release_host(data_, bytes_); }

  /// Null if memory has run out.
  std::byte* reserve(size_t bytes) {
    if (bytes > bytes_ || data_ == nullptr) {
      release_host(data_, bytes_);
      data_ = allocate_host(std::max(bytes, kScratchAlignment));
      bytes_ = data_ != nullptr ? bytes : 0;
    }
    return data_;
  }

 private:
  std::byte* data_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace lanewise::cpu
