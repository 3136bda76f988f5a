// What the front end of CUDA C++ tells the checker about a load, a store or an atomic. A mark changes no result.
#pragma once

#include <algorithm>
#include <string_view>

#include "ir/module.h"

namespace lanewise::ir {

/// An atomic that is one towards the host's atomics too.
inline constexpr std::string_view kSystemWide = "system-wide";
/// A load of the bits around a bit field, which the next store puts back.
inline constexpr std::string_view kNeighbours = "neighbours";
/// An access in the code of CUB or Thrust, or in other system headers on their behalf.
inline constexpr std::string_view kInLibrary = "library";

/// An access has no text, so its site keeps the marks in `pieces`.
inline bool has_mark(const Site& site, std::string_view mark) { return std::ranges::count(site.pieces, mark) != 0; }

}  // namespace lanewise::ir
