#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Gives a loop a counter of its own in place of an index or a count that it steps, and that is read after it. Threads
/// that leave at different times end with different values, but those still inside have the same, so their accesses
/// stay regular and their test is one scalar.
///
///     k = 7                             inner = k = 7
///     while a[k - 1] > x:               while a[inner - 1] > x:
///         k -= 1                =>          inner -= 1; k = inner
///     a[k] = x                          a[k] = x
///
/// Says whether it found any. Needs `split_variables` after it.
bool split_counters(ir::Module& module);

}  // namespace lanewise::passes
