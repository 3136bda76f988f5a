#include "passes/pipeline.h"

#include <algorithm>

#include "ir/verifier.h"
#include "passes/lower/debug_marks.h"
#include "passes/lower/fuse_products.h"
#include "passes/lower/initialize_variables.h"
#include "passes/lower/inline_calls.h"
#include "passes/lower/lower_indexing.h"
#include "passes/lower/lower_loops.h"
#include "passes/lower/resolve_buffers.h"
#include "passes/lower/resolve_distances.h"
#include "passes/lower/window_addresses.h"
#include "passes/memory/carry_stores.h"
#include "passes/memory/group_stores.h"
#include "passes/memory/hoist_loads.h"
#include "passes/memory/hold_accumulators.h"
#include "passes/memory/hold_stores.h"
#include "passes/memory/join_branch_loads.h"
#include "passes/memory/merge_stores.h"
#include "passes/memory/promote_local_arrays.h"
#include "passes/memory/regroup_grid_loops.h"
#include "passes/memory/reuse_loads.h"
#include "passes/registry.h"
#include "passes/simplify/bound_contents.h"
#include "passes/simplify/bound_growth.h"
#include "passes/simplify/count_loops.h"
#include "passes/simplify/leave_first.h"
#include "passes/simplify/narrow_floats.h"
#include "passes/simplify/narrow_integers.h"
#include "passes/simplify/nest_exits.h"
#include "passes/simplify/rebase_loops.h"
#include "passes/simplify/rejoin_indices.h"
#include "passes/simplify/rematerialize.h"
#include "passes/simplify/remove_dead_code.h"
#include "passes/simplify/saturate_conversions.h"
#include "passes/simplify/simplify.h"
#include "passes/simplify/split_counters.h"
#include "passes/simplify/split_sums.h"
#include "passes/simplify/split_variables.h"
#include "passes/simplify/unroll_loops.h"
#include "passes/simplify/version_coordinates.h"
#include "passes/simplify/version_interior.h"
#include "passes/simplify/version_loops.h"
#include "passes/waiting/flatten_recursion.h"
#include "passes/waiting/make_resumable.h"
#include "passes/waiting/mark_polling_loops.h"
#include "passes/waiting/will_resume.h"
#include "trace/trace.h"

namespace lanewise::passes {

namespace {

bool returns_integers(const ir::Module& module) {
  return std::ranges::any_of(module.functions, [](const ir::Function& function) {
    return std::ranges::any_of(function.results, [](const ir::Variable& result) { return is_integer(result.type); });
  });
}

}  // namespace

#define RUN(pass, ...) (pass(module __VA_OPT__(, ) __VA_ARGS__), after_pass(#pass, module))

ir::Module prepare_for_c(ir::Module module, const ir::Assumptions& assumptions) {
  const trace::Stage stage("passes", module.kernel().name);
  before_passes(module);
  RUN(lower_indexing, assumptions.small_arrays);
  RUN(resolve_distances, assumptions);
  // A debugger shows and changes variables, so they keep their types and every assignment.
  if (module.options.debuggable) {
    RUN(remove_line_marks);
    return module;
  }
  RUN(leave_first);
  RUN(simplify, assumptions);
  // A second run tells callers what the first has found out about results.
  if ((!module.options.is_cpp && count_loops(module)) || returns_integers(module)) RUN(simplify, assumptions);
  if (split_sums(module)) RUN(simplify, assumptions);
  if (narrow_floats(module)) RUN(simplify, assumptions);
  if (rebase_loops(module)) RUN(simplify, assumptions);
  RUN(hold_conditional_sums, assumptions);
  if (hoist_loads(module, assumptions)) RUN(simplify, assumptions);
  if (assumptions.small_arrays) RUN(version_loops, assumptions);
  if (version_coordinates(module)) RUN(simplify, assumptions);
  if (bound_contents(module)) RUN(simplify, assumptions);
  if (bound_growth(module, Garbage::Harmless)) RUN(simplify, assumptions);
  RUN(merge_unguarded_stores);
  RUN(remove_dead_code);
  RUN(saturate_conversions);
  RUN(narrow_integers, assumptions);
  ir::verify(module);
  return module;
}

ir::Module prepare_for_cpu(ir::Module module, const ir::Assumptions& assumptions) {
  const trace::Stage stage("passes", module.kernel().name);
  before_passes(module);
  RUN(fuse_products);
  RUN(lower_indexing, false);
  RUN(leave_first);
  RUN(nest_exits);
  RUN(inline_calls);
  RUN(split_variables);
  RUN(resolve_buffers);
  RUN(place_in_windows);
  RUN(resolve_distances, assumptions);
  RUN(rematerialize);
  RUN(mark_polling_loops);
  RUN(flatten_recursion);
  RUN(regroup_grid_loops);
  RUN(simplify, assumptions);
  const bool has_counted = !module.options.is_cpp && count_loops(module);
  if (has_counted) RUN(simplify, assumptions);
  // Only ranges show that a `while`, or a loop of C's with its 32-bit counter, counts.
  if (has_counted || module.options.is_cpp) RUN(regroup_grid_loops);
  if (rebase_loops(module)) RUN(simplify, assumptions);
  if (split_sums(module)) RUN(simplify, assumptions);
  if (version_interior(module, assumptions)) {
    RUN(split_variables);
    RUN(simplify, assumptions);
  }
  // Unrolling one loop can make the bounds of another constant.
  for (int round = 0; round < 2 && unroll_loops(module); ++round) RUN(simplify, assumptions);
  RUN(version_coordinates);
  RUN(rejoin_indices);
  RUN(promote_local_arrays);
  RUN(hold_stores, assumptions);
  RUN(hold_accumulators, assumptions);
  RUN(hoist_loads, assumptions);
  RUN(split_variables);
  RUN(reuse_loads, assumptions);
  RUN(narrow_floats);
  // A condition on a loaded value now says something about a variable.
  RUN(simplify, assumptions);
  RUN(version_loops, assumptions);
  if (bound_growth(module, Garbage::MustBeCleared)) RUN(simplify, assumptions);
  RUN(carry_stores, assumptions);
  RUN(join_branch_loads);
  RUN(merge_stores, assumptions);
  RUN(group_stores, assumptions);
  RUN(remove_dead_code);
  RUN(saturate_conversions);
  RUN(narrow_integers, assumptions);
  if (split_counters(module)) RUN(split_variables);
  RUN(lower_irregular_loops);
  if (needs_resuming(module, assumptions)) RUN(make_resumable, BlockScheduling::ByPausing);
  RUN(initialize_variables);
  ir::verify(module);
  return module;
}

ir::Module prepare_for_debugger(ir::Module module, const ir::Assumptions& assumptions) {
  before_passes(module);
  RUN(fuse_products);
  RUN(lower_indexing, false);
  const bool resumes = will_resume(module, assumptions);
  RUN(complete_debug_marks);
  if (resumes) {
    RUN(mark_polling_loops);  // Those of device functions, which must then be inlined.
    RUN(inline_waiting_calls);
  }
  RUN(resolve_buffers);
  RUN(hoist_addresses);
  if (resumes) {
    RUN(mark_polling_loops);
    RUN(flatten_recursion);
  }
  RUN(lower_irregular_loops);
  if (resumes) RUN(make_resumable, BlockScheduling::ByPausing);
  RUN(initialize_variables);
  ir::verify(module);
  return module;
}

#undef RUN

}  // namespace lanewise::passes
