// Makes an instrumented kernel carry, beside each value, the element that it is a copy of.
#pragma once

#include "instrument/probes.h"

namespace lanewise::inspector {

/// An origin is this plus a flat index. Anything lower, such as an unanswered hook's result, is no origin.
inline constexpr int64_t kFirstOrigin = int64_t{1} << 32;

/// Afterwards a load's hook is asked for the origin, a store's has it as its last operand, and each assignment to a
/// named number or tuple of numbers calls a `Value` probe with (position, length, origin). Conversions, choices,
/// shuffles and calls keep an origin; arithmetic ends it.
void carry_origins(instrument::Instrumented& kernel);

}  // namespace lanewise::inspector
