#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Makes the lanes of a gang count together where they start a loop at different places and end it at the same. The
/// gang takes as many steps as before, but `a[j]` is one element for all lanes. Says whether it found any.
///
///     for j in range(i + 1, n):             for j in range(least_in_gang(i + 1), n):
///         f(a[j])                   =>          if j >= i + 1: f(a[j])
///
/// An offset such as `j - i` gets worse, so the cost model chooses. Needs all of `prepare_for_cpu`.
bool align_loops(ir::Module& module, const ir::Assumptions& assumptions);

/// A quick test that most kernels fail.
bool may_align_loops(const ir::Module& module);

}  // namespace lanewise::passes
