#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Gives a loop that indexes by its counter a second version, for when it starts at 0 or above. There the index does
/// not wrap, so a GPU's compiler can step a pointer and unroll as it would in C. Says whether it found any.
///
///     for k in range(starts[i], end):           first = starts[i]
///         f(a[k])                        =>     if first >= 0: for k in range(first, end): f(a[k])
///                                               else: for k in range(first, end): f(a[k])
///
/// It copies only small innermost loops whose threads do not cooperate. Needs `lower_indexing` and the ranges of
/// `simplify`, and `simplify` after it.
bool version_loops(ir::Module& module);

}  // namespace lanewise::passes
