// Counts a kernel's arithmetic without a hook for each operation.
//
// The same lanes run all the statements of a block, up to the first that may jump out of it. So the cost of such a
// stretch is known beforehand, and one hook in it, usually an access's, says which lanes came by.
#pragma once

#include <optional>
#include <vector>

#include "inspector/estimate.h"
#include "instrument/probes.h"

namespace lanewise::inspector {

struct Stretch {
  Operations operations;
  double flops32 = 0, flops64 = 0;
  std::optional<instrument::ProbeId> branch;  ///< The innermost that it lies under.
};

/// Adds a `Value` probe to each stretch that has arithmetic and no probe.
void mark_stretches(instrument::Instrumented& kernel);

/// By probe. Those that do not stand for a stretch have no operations.
std::vector<Stretch> stretches_of(const instrument::Instrumented& kernel);

}  // namespace lanewise::inspector
