// Stores to neighbouring elements, which a gang can interleave into whole vectors.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "analysis/divergence.h"
#include "ir/access.h"

namespace lanewise::analysis {

inline constexpr size_t kLongestGroup = 4;

/// The store that `statement` is, if it could be one of a group.
std::optional<ir::Access> as_groupable_store(const ir::Statement& statement);

/// How many elements `other` lies after `store`, if that is a constant.
std::optional<ir::Wide> elements_between(const ir::Access& store, const ir::Access& other);

/// Whether `statement` is such a store, `place` elements after `first`.
bool is_neighbour(const ir::Access& first, const ir::Statement& statement, size_t place);

/// How many of `statements`, from the first, are stores that together fill one contiguous run across a gang: 0, or from
/// 2 to `kLongestGroup`.
size_t interleaved_stores(std::span<const ir::Statement> statements, const Divergence& divergence);

}  // namespace lanewise::analysis
