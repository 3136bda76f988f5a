// Accesses to neighbouring elements, which a gang can make together: by interleaving whole vectors, or by moving one
// piece of memory for each lane and transposing the pieces.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "analysis/divergence.h"
#include "ir/access.h"

namespace lanewise::analysis {

/// The most stores in a group, and the longest stride at which vectors are interleaved.
inline constexpr size_t kLongestGroup = 4;
inline constexpr int kMostPieceBytes = 16;

/// The store that `statement` is, or the load that it assigns, if it could be one of a group.
std::optional<ir::Access> as_groupable_store(const ir::Statement& statement);
std::optional<ir::Access> as_groupable_load(const ir::Statement& statement);

/// How many elements `other` lies after `first`, if that is a constant.
std::optional<ir::Wide> elements_between(const ir::Access& first, const ir::Access& other);

/// Whether `statement` is such a store, `place` elements after `first`.
bool is_neighbour(const ir::Access& first, const ir::Statement& statement, size_t place);

/// How many of `statements`, from the first, are stores that together fill one contiguous run across a gang: 0, or from
/// 2 to `kLongestGroup`.
size_t interleaved_stores(std::span<const ir::Statement> statements, const Divergence& divergence);

/// How the lanes of a gang lie in memory, from the cheapest on.
enum class Spread : uint8_t {
  Same,
  Close,     ///< Whole vectors hold them all.
  Computed,  ///< Not known, but they are often contiguous.
  Apart,
};
Spread spread_of(const ir::Access& access, const Divergence& divergence);

/// For a choice between two loads that would each be a gather from one array: a single load that gives the same value,
/// though it cannot tell the two sites apart. Else null.
ir::Expr as_one_gather(const ir::Node& choice, const Divergence& divergence);

/// Loads or stores whose lanes lie apart, but that are all within one piece of memory for each lane.
struct Pieces {
  std::vector<int> places = {};  ///< Of each statement, in elements from the first's. They increase.
  int bytes = 0;                 ///< 4, 8 or 16. Stores fill it, and loads may leave some out.
};

/// Those at the start of `statements`: none, or at least two.
Pieces leading_pieces(std::span<const ir::Statement> statements, const ir::Module& module,
                      const Divergence& divergence);

/// Whether lanes that each pick one of these `elements` of a local array had better compare their indices with all.
inline bool is_short_enough_to_sweep(ir::Interval elements, int bytes) {
  return !elements.empty() && elements.high - elements.low < (bytes <= 4 ? 8 : 4);
}

}  // namespace lanewise::analysis
