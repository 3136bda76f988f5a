#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Lets a lane whose thread has left an uneven loop start another thread, while the other lanes stay in the loop.
///
///     x = a[globalIdx]                   while true:
///     while f(x): x = g(x)       =>          if not paused: t = take_thread(); if t < 0: return; x = a[t]
///     b[globalIdx] = x                       paused = false
///                                            while f(x):
///                                                if wants_threads(): paused = true; break
///                                                x = g(x)
///                                            if not paused: b[t] = x
///
/// A paused lane keeps its variables, passes over all that comes before the loop, and takes the same way back into it.
/// Each thread therefore runs its own statements in their order, and only the order between threads changes. The loop
/// is the one with most code among the outermost that threads leave at different times.
///
/// Needs all of `prepare_for_cpu`, and a kernel that cannot tell where blocks end along `axis`. Afterwards one gang
/// runs a whole row of threads. It changes nothing, and says so, if there is no such loop or if threads may wait,
/// print, raise or recurse.
bool refill_lanes(ir::Module& module, const ir::Assumptions& assumptions, int axis);

}  // namespace lanewise::passes
