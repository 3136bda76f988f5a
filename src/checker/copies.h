#pragma once

#include "checker/launch_check.h"
#include "lanewise/array.h"

namespace lanewise::checker {

/// Checks a copy, or without `source` a fill, against the other queues, and records what it writes.
void check_copy(State& state, runtime::QueuePoint point, const Array& target, const Array* source, bool blocks);
/// The same for another library's work.
void check_operation(State& state, runtime::QueuePoint point, const runtime::Operation& operation);

}  // namespace lanewise::checker
