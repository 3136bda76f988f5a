#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Starts each loop in which a thread may be waiting for another with a `Yield`.
///
///     for _ in range(tries):                 for _ in range(tries):
///         if atomic_cas(lock, 0, 1) == 0:        yield
///             break                    =>        if atomic_cas(lock, 0, 1) == 0:
///                                                    break
///
/// A GPU's threads are independent, so the one that is waited for gets its turn wherever it is. Without a race, a
/// thread hears from another only at a barrier, at a warp operation, from an atomic's result, or from a load beside a
/// fence. So a loop is left unmarked, and runs in lock step, only if it has none of these:
///
/// - an atomic whose result helps to decide when it ends, tickets in a counted loop apart;
/// - an atomic that looks at the same element in each iteration, tickets apart;
/// - a fence or a sleep, and a read of memory that other threads can reach;
/// - no way to end but a change in memory that it does not make itself.
///
/// A ticket comes from a counter that the kernel only ever raises. Whoever takes one has moved on, and is not waiting.
///
/// Calls are judged by what their functions may do, so it marks fewer loops once they are inlined.
void mark_polling_loops(ir::Module& module);

/// For each function, whether a thread may have to wait for another while it is inside, or inside what it calls.
std::vector<bool> functions_that_may_wait(const ir::Module& module);

}  // namespace lanewise::passes
