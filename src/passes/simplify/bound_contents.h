#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Gives the loads from a local array of integers the range of all that is stored in it. Says whether that told it
/// more.
///
///     for k in range(4): table[k] = image[k]
///     d = table[j] - 1                            =>      d = table[j]{0..255} - 1
///
/// An element that is read before it is written may lie outside that range, so this is only for a back end on which no
/// guard rests on ranges. Needs `lower_indexing` and the ranges of `simplify`, and `simplify` after it.
bool bound_contents(ir::Module& module);

}  // namespace lanewise::passes
