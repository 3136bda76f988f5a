// Stores to one element from different arms of a branch.
#pragma once

#include <optional>
#include <span>

#include "analysis/fixed_bounds.h"
#include "ir/module.h"

namespace lanewise::analysis {

/// `first`, with only what is known of its offset at both stores, if they have the same place.
std::optional<ir::Perform> at_common_place(const ir::Perform& first, const ir::Perform& second);

/// The store that `statement` makes whichever way it goes: it is one, or it branches on a variable between two such
/// statements that differ only in their sites.
std::optional<ir::Perform> as_one_store(const ir::Statement& statement);

/// If `statements` start with `t = a[k]; if c: a[k] = x` in a thread's own array, the store of `x if c else t` that can
/// stand for the branch.
std::optional<ir::Perform> as_sure_store(std::span<const ir::Statement> statements, const ir::Module& module,
                                         const FixedBounds& bounds);

}  // namespace lanewise::analysis
