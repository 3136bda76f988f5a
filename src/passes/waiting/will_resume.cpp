#include "passes/waiting/will_resume.h"

#include "analysis/usage.h"
#include "passes/lower/debug_marks.h"
#include "passes/lower/inline_calls.h"
#include "passes/lower/resolve_buffers.h"
#include "passes/simplify/rematerialize.h"
#include "passes/simplify/simplify.h"
#include "passes/simplify/split_variables.h"
#include "passes/waiting/flatten_recursion.h"
#include "passes/waiting/make_resumable.h"
#include "passes/waiting/mark_polling_loops.h"

namespace lanewise::passes {

bool will_resume(ir::Module module, const ir::Assumptions& assumptions) {
  const analysis::Usage usage = analysis::usage_of(module);
  remove_debugger_hooks(module);
  inline_calls(module);
  split_variables(module);
  resolve_buffers(module);
  mark_polling_loops(module);
  flatten_recursion(module);
  // A code generator must see for itself that the threads reach each barrier together.
  if (has_divergent_barrier(module)) return true;
  if (usage.warp) {
    rematerialize(module);
    simplify(module, assumptions);
  }
  return needs_resuming(module, assumptions);
}

}  // namespace lanewise::passes
