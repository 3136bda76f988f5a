// Follows, at run time, the values that mean nothing, to where they matter.
#pragma once

#include <span>
#include <vector>

#include "instrument/probes.h"

namespace lanewise::instrument {

/// A value is undefined if it comes from a variable that was never assigned, or from a lane outside a shuffle's mask.
/// Correct kernels compute with such values and then drop them, as the upper lanes of a warp's reduction do. So each
/// variable that may hold one gets a companion, which is 0 or tells the probe of its origin:
///
///     y = x + 1; a[i] = y      =>      y' = x'; y = x + 1; if y' != 0: hook(y' - 1); a[i] = y
///
/// Only addresses, effects, and conditions that decide effects are reported. Needs the other hooks in place, which
/// leaves each load alone in its statement. `callers` has the calls that lead to each function.
void track_undefined_values(Instrumented& kernel, std::span<const std::vector<ir::Span>> callers);

}  // namespace lanewise::instrument
