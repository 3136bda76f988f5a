// What the disk cache holds, and what processes hand to each other: cereal's binary archive. Only the build that wrote
// it reads it.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include <sstream>
#include <string>
#include <string_view>
#include <utility>

#include "lanewise/error.h"

namespace lanewise {

/// A struct needs a `serialize` function. Let that take it apart with a structured binding, so that a field which is
/// added later cannot be forgotten.
std::string pack(const auto&... values) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(values...);
  return std::move(bytes).str();
}

/// Throws `DeviceError` if `bytes` end too soon.
void unpack(std::string_view bytes, auto&&... values) {
  std::istringstream stream{std::string(bytes)};
  try {
    cereal::BinaryInputArchive{stream}(values...);
  } catch (const cereal::Exception&) {
    throw DeviceError("a compiled kernel or the report of a program is cut short");
  }
}

}  // namespace lanewise
