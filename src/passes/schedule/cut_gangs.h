#pragma once

#include <optional>

#include "analysis/gang_layout.h"

namespace lanewise::passes {

/// Cuts a gang where the quotient of a rising index changes, and runs the parts in turn. Within a part the quotient is
/// the same in all lanes and the remainder rises, so an access by row and column, or round a torus, is a run again.
///
///     y, x = i // n, i % n              while true:
///     f(a[y, x])               =>           k = lane_from_first(); y, first = (i - k) // n, (i - k) % n
///                                           if k < n - first: f(a[y, first + k]); break
///
/// Where a divisor may be too small for this to pay, the old code stays as a second version. Needs all of
/// `prepare_for_cpu`, and `split_variables` after it. Returns how many parts a gang is expected to have, or nothing if
/// it found nothing to cut.
std::optional<double> cut_gangs(ir::Module& module, const ir::Assumptions& assumptions,
                                const analysis::GangLayout& layout);

/// A quick test that most kernels fail.
bool divides_integers(const ir::Module& module);

}  // namespace lanewise::passes
