#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Where a chain of branches only picks values, but its last arm jumps away, tests for that arm first. The rest of the
/// chain then has one way out, and becomes selects.
///
///     if c == 65: k = 0                  if not (c == 65 | c == 67 | c == 71): continue
///     elif c == 67: k = 1                if c == 65: k = 0
///     elif c == 71: k = 2        =>      elif c == 67: k = 1
///     else: continue                     else: k = 2
///
/// If the values are small integers, the last arm picks the next one in place of jumping, and the test for that
/// follows.
///
/// Runs before `simplify`, since a condition's ranges may then rest on those before it.
void leave_first(ir::Module& module);

}  // namespace lanewise::passes
