// The spellings that nvcc's parser takes and Clang's does not.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lanewise::nvcc {

/// `source` as Clang wants it, or nothing if it needs no change. Only the words in question move, and not between
/// lines. A zero must follow `source` in memory.
///
///     k << <1, 1>> >();                  k <<< 1, 1>>> ();
///     __shared__ alignas(16) int a[4];   alignas(16) __shared__ int a[4];
///     __device__ __shared__ int b;       __shared__ int b;
///     extern __shared__ int c[4];        static __shared__ int c[4];       unless `is_relocatable`
std::optional<std::string> respelled(std::string_view source, bool is_relocatable);

}  // namespace lanewise::nvcc
