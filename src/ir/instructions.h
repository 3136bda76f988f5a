// Functions that emulate one instruction of a GPU. A code generator whose target has it may use that instead.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "ir/module.h"

namespace lanewise::ir {

/// One that moves data takes a buffer, an offset in elements and what it stores, and returns what it loads. Each lane
/// that supplies an address accesses the aligned piece there, one element after another.
struct Instruction {
  enum class Kind : uint8_t { LoadMatrix, StoreMatrix, LoadVector, StoreVector, MatrixProduct };

  std::string_view name;  ///< Also that of the function that emulates it.
  Kind kind;
  int bytes = 0;  ///< Of a piece.
  int matrices = 0;
  bool is_transposed = false;
  std::string_view cache = {};  ///< PTX's cache operator, for one that moves a single number.
};

#define LANEWISE_HINTED(verb, kind, cache)                                                     \
  {verb cache ".b8", kind, 1, 0, false, cache}, {verb cache ".b16", kind, 2, 0, false, cache}, \
      {verb cache ".b32", kind, 4, 0, false, cache}, {                                         \
    verb cache ".b64", kind, 8, 0, false, cache                                                \
  }

inline constexpr std::array kInstructions = [] {
  using enum Instruction::Kind;
  return std::to_array<Instruction>({
      {"ldmatrix.x1", LoadMatrix, 16, 1},       {"ldmatrix.x1.trans", LoadMatrix, 16, 1, true},
      {"ldmatrix.x2", LoadMatrix, 16, 2},       {"ldmatrix.x2.trans", LoadMatrix, 16, 2, true},
      {"ldmatrix.x4", LoadMatrix, 16, 4},       {"ldmatrix.x4.trans", LoadMatrix, 16, 4, true},
      {"stmatrix.x1", StoreMatrix, 16, 1},      {"stmatrix.x1.trans", StoreMatrix, 16, 1, true},
      {"stmatrix.x2", StoreMatrix, 16, 2},      {"stmatrix.x2.trans", StoreMatrix, 16, 2, true},
      {"stmatrix.x4", StoreMatrix, 16, 4},      {"stmatrix.x4.trans", StoreMatrix, 16, 4, true},
      {"load_vector.b16", LoadVector, 2},       {"store_vector.b16", StoreVector, 2},
      {"load_vector.b32", LoadVector, 4},       {"store_vector.b32", StoreVector, 4},
      {"load_vector.b64", LoadVector, 8},       {"store_vector.b64", StoreVector, 8},
      {"load_vector.b128", LoadVector, 16},     {"store_vector.b128", StoreVector, 16},
      {"mma.m16n8k16", MatrixProduct},          LANEWISE_HINTED("ld", LoadVector, "ca"),
      LANEWISE_HINTED("ld", LoadVector, "cg"),  LANEWISE_HINTED("ld", LoadVector, "cs"),
      LANEWISE_HINTED("ld", LoadVector, "lu"),  LANEWISE_HINTED("ld", LoadVector, "cv"),
      LANEWISE_HINTED("st", StoreVector, "wb"), LANEWISE_HINTED("st", StoreVector, "cg"),
      LANEWISE_HINTED("st", StoreVector, "cs"), LANEWISE_HINTED("st", StoreVector, "wt"),
  });
}();

#undef LANEWISE_HINTED

/// Null if there is none.
inline const Instruction* instruction_named(std::string_view name) {
  const auto* found = std::find_if(kInstructions.begin(), kInstructions.end(),
                                   [&](const Instruction& instruction) { return instruction.name == name; });
  return found == kInstructions.end() ? nullptr : found;
}

/// The `Site::exception` of what hardware refuses, such as a misaligned address. The host raises `DeviceError`.
inline constexpr uint32_t kDeviceFault = UINT32_MAX;

}  // namespace lanewise::ir
