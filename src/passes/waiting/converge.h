// For devices on which all threads of a block must reach each barrier, and a thread can end only in the kernel itself.
#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"
#include "passes/waiting/predicate.h"

namespace lanewise::passes {

/// Inlines everything and applies `make_resumable`, unless `will_resume` proves that nobody can tell lock step from
/// independent threads. Then the module stays as the user wrote it. Needs indexing lowered.
/// Says whether it changed.
bool resume_if_needed(ir::Module& module, const ir::Assumptions& assumptions);

/// Applies `predicate`, with the inlining that it needs. A module that is fit as it stands stays as the user wrote it.
///
///     if i >= n: return                 alive = i < n
///     a[i] = 0; syncthreads()    =>     if alive: a[i] = 0
///                                       syncthreads()
///
/// Comes after `resume_if_needed`. Says whether it changed.
bool converge(ir::Module& module, Branching branching);

}  // namespace lanewise::passes
