// Sizes in bytes, and the types that have them.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "lanewise/types.h"

namespace lanewise {

template <std::integral Count>
constexpr Count rounded_up(Count count, std::type_identity_t<Count> step) {
  return (count + step - 1) / step * step;
}

constexpr Scalar unsigned_of_size(int64_t bytes) {
  return bytes == 1 ? Scalar::UInt8 : bytes == 2 ? Scalar::UInt16 : bytes == 4 ? Scalar::UInt32 : Scalar::UInt64;
}

}  // namespace lanewise
