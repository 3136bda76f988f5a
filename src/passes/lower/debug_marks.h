// The `Enter` and `Line` marks of a debuggable module.
#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Makes the front end's marks say all that a debugger needs, in operands, which later passes keep up to date:
///
/// - Each function starts with `Enter(function, parts...)`, with its number here and the parts of its locals in order.
/// - Each mark is `Line(function, returns)`. If `returns` is true, control is back at a line that it had begun: after
///   an iteration of a `for`, or after a call that was inlined.
///
/// Also takes Python's variables out of the counting of loops, so that they can be changed and keep their last value.
///
///     for k in range(n):               for t in range(n):
///         line(); a[k] = 0      =>         k = t; line(0, false); a[k] = 0; line(0, true)
///
/// Needs the front end's functions, before any is inlined.
void complete_debug_marks(ir::Module& module);

/// Inlines the functions in which `make_resumable` must be able to leave a thread. Other calls stay real, which is what
/// debuggers handle best. Needs `complete_debug_marks` first.
///
///     waits(); computes()      =>      barrier; line(0, true); computes()
void inline_waiting_calls(ir::Module& module);

/// For a code generator that has its own way to tell lines. Breakpoints stay.
void remove_line_marks(ir::Module& module);

/// For code that no debugger will see: makes the module an ordinary one, without marks or breakpoints.
void remove_debugger_hooks(ir::Module& module);

}  // namespace lanewise::passes
