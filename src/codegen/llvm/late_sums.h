// Sums to the arrays of `analysis/sums.h` are put off, and handed in now and then. Those to a small array of integers,
// such as a histogram, go to a worker's own copy of it, with no lock and no cache line passed between cores. Others go
// to a log, unless all are at fixed places: see `sum_log.h`.
#pragma once

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

/// Whether this run of blocks uses its own copy of `buffer`: an i1.
Value* sums_privately(Context& context, ir::BufferId buffer);
Value* private_sums(Context& context, ir::BufferId buffer);

/// Logs a term and an address for each of `lanes` (i32). Both are vectors, or both are one value for a single entry.
void log_sums(Context& context, ir::BufferId buffer, Value* addresses, Value* terms, Value* lanes);

/// For the start and the end of the entry function.
void start_late_sums(Context& context);
void hand_in_late_sums(Context& context);
/// For each place that looks at the cancellation flag: hands them in if it is set, and at every 65,536th visit.
void hand_in_late_sums_if_due(Context& context, Value* is_cancelled);

}  // namespace lanewise::cpu
