#pragma once

#include "checker/launch_check.h"
#include "lanewise/array.h"

namespace lanewise::checker {

/// Checks a copy, or without `source` a fill, against the other queues, and records what it writes.
void check_copy(State& state, runtime::QueuePoint point, const Array& target, const Array* source, bool blocks);

}  // namespace lanewise::checker
