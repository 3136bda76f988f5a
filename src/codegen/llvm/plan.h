#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/fixed_bounds.h"
#include "analysis/usage.h"
#include "codegen/llvm/abi.h"
#include "codegen/llvm/compiler.h"
#include "passes/scheduling.h"

namespace llvm {
class Function;
class Value;
}  // namespace llvm

namespace lanewise::cpu {

class Context;
class DebugHooks;

/// Where an array lies, and how it is best accessed.
struct Placement {
  int32_t word = -1;     ///< Of a global array, among the inputs.
  int unit = 0;          ///< The bytes that its strides count.
  bool ascends = false;  ///< No element of a global array lies before its first.
  /// A global array that one store in the source fills, and nothing reads: its lines need not be fetched or cached.
  bool is_streamed = false;
  /// For a global array that is only added to: the type of its terms, and where in the block's memory their log is.
  std::optional<Scalar> summed = {};
  std::optional<uint64_t> log = {};
  bool has_private_sums = false;  ///< In the launches in which it is small enough.
  uint64_t offset = 0;            ///< Of those, or of a shared or local array: in the block's or the gang's memory.
  /// For a local array whose accesses all have this size: element `i` of all lanes is one vector. Else 0, and each
  /// lane's array is in one piece.
  int interleaved = 0;
};

inline constexpr uint64_t kMostPrivateSumBytes = 32 << 10;

/// The decisions that hold for a whole module.
struct Plan {
  Plan(const passes::Scheduled& scheduled, const ir::Assumptions& assumptions, const Target& target);

  /// Set aside `bytes` of the block's or each gang's memory, and return where.
  uint64_t reserve_in_block(uint64_t bytes) { return reserve(block_bytes, bytes); }
  uint64_t reserve_in_gang(uint64_t bytes) { return reserve(gang_bytes, bytes); }

  bool streams_stores() const;

  const ir::Module& module;
  const ir::Assumptions& assumptions;
  const Target& target;
  analysis::Usage usage;
  analysis::FixedBounds bounds;
  const analysis::Schedule& schedule;
  const analysis::GangLayout& layout;
  const passes::RowSites& row_sites;
  std::vector<Placement> placements;
  uint64_t block_bytes = kPadding, gang_bytes = 0, margin_bytes = 0;
  std::vector<llvm::Function*> functions;
  std::map<ir::BufferId, llvm::Value*> constants;
  std::function<std::unique_ptr<DebugHooks>(Context&)> make_hooks;

 private:
  void place_argument(const ArrayType& array, size_t word);
  void choose_streams();
  void place_sums();
  static uint64_t reserve(uint64_t& used, uint64_t bytes);
};

}  // namespace lanewise::cpu
