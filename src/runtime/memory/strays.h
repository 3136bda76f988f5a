// Why an access of a CUDA C++ kernel has failed, in the same words for an error and for the checker.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "ir/forward.h"

namespace lanewise::runtime {

/// The memory that an access was meant for.
struct StrayTarget {
  /// Of an array among a launch's `words`, which starts at `word`.
  static StrayTarget of_argument(const ir::Module& module, std::span<const uint64_t> words, size_t word);

  uint64_t address = 0;  ///< Of its offset 0.
  int64_t bytes = 0;
  uint64_t pointer = 0;      ///< The parameter that it was found by, or else `address`.
  int alignment = 1;         ///< That `pointer` needs.
  bool is_declared = false;  ///< It is shared, local or constant, and only `bytes` counts.
};

struct Stray {
  enum class Kind : uint8_t { OutOfBounds, InvalidPointer, Misaligned };

  Kind kind;
  std::string reason;  ///< Goes on from the access, as in "a[7] is out of bounds: ...".
  std::string_view help;
};

inline constexpr std::string_view kAlignmentHelp =
    "an address must be a multiple of the size of the access: keep offsets and row lengths so, or use a narrower type";

/// For an access at `offset` bytes from the start of `target`.
Stray explain_stray(const StrayTarget& target, int64_t offset);
/// For one through a pointer that was traced to no array.
Stray explain_stray(uint64_t address);

}  // namespace lanewise::runtime
