#include "passes/registry.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>

#include "ir/exits.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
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
#include "passes/pointers/forward_values.h"
#include "passes/pointers/promote_objects.h"
#include "passes/pointers/resolve_addresses.h"
#include "passes/pointers/spell_out_indices.h"
#include "passes/schedule/align_loops.h"
#include "passes/schedule/copy_ranges.h"
#include "passes/schedule/copy_rows.h"
#include "passes/schedule/cut_gangs.h"
#include "passes/schedule/group_loads.h"
#include "passes/schedule/lift_loads.h"
#include "passes/schedule/refill_lanes.h"
#include "passes/schedule/tile_threads.h"
#include "passes/schedule/unroll_row_walks.h"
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
#include "passes/simplify/remove_unused_parameters.h"
#include "passes/simplify/saturate_conversions.h"
#include "passes/simplify/simplify.h"
#include "passes/simplify/split_counters.h"
#include "passes/simplify/split_sums.h"
#include "passes/simplify/split_variables.h"
#include "passes/simplify/unroll_loops.h"
#include "passes/simplify/version_coordinates.h"
#include "passes/simplify/version_interior.h"
#include "passes/simplify/version_loops.h"
#include "passes/waiting/converge.h"
#include "passes/waiting/flatten_recursion.h"
#include "passes/waiting/isolate_branches.h"
#include "passes/waiting/make_resumable.h"
#include "passes/waiting/mark_polling_loops.h"
#include "passes/waiting/predicate.h"
#include "support/settings.h"
#include "support/text.h"

namespace lanewise::passes {
namespace {

// These give a pass the form that it needs. They change nothing in a module that has it already.
ir::Module& with_offsets(ir::Module& module) {
  lower_indexing(module, false);
  return module;
}

ir::Module& with_named_buffers(ir::Module& module) {
  resolve_buffers(with_offsets(module));
  return module;
}

#define PASS(name, call)                                                                        \
  Pass {                                                                                        \
    name, [](ir::Module& module, [[maybe_unused]] const ir::Assumptions& assumptions) { call; } \
  }

constexpr std::array kPasses = {
    PASS("align-loops", align_loops(with_named_buffers(module), assumptions)),
    PASS("bound-contents", bound_contents(with_offsets(module))),
    PASS("bound-growth", bound_growth(module, Garbage::MustBeCleared)),
    PASS("complete-debug-marks", complete_debug_marks(module)),
    PASS("converge", converge(with_offsets(module), Branching::Uniform)),
    PASS("copy-ranges", copy_ranges(with_named_buffers(module), assumptions)),
    PASS("copy-rows", copy_rows(with_named_buffers(module), assumptions)),
    PASS("count-loops", for (ir::Function& each : module.functions) count_loops(each, SignedOverflow::Never)),
    PASS("cut-gangs", cut_gangs(with_named_buffers(module), assumptions, {.width = 8})),
    PASS("flatten-recursion", flatten_recursion(with_named_buffers(module))),
    PASS("forward-values", for (ir::Function& each : module.functions) forward_values(module, each)),
    PASS("fuse-products", fuse_products(module)),
    PASS("group-loads", group_loads(with_named_buffers(module), assumptions)),
    PASS("group-stores", group_stores(with_named_buffers(module), assumptions)),
    PASS("carry-stores", carry_stores(with_named_buffers(module), assumptions)),
    PASS("hoist-loads", hoist_loads(with_offsets(module), assumptions)),
    PASS("hold-accumulators", hold_accumulators(with_named_buffers(module), assumptions)),
    PASS("hold-conditional-sums", hold_conditional_sums(with_offsets(module), assumptions)),
    PASS("hold-stores", hold_stores(with_named_buffers(module), assumptions)),
    PASS("initialize-variables", initialize_variables(with_named_buffers(module))),
    PASS("inline-calls", inline_calls(module)),
    PASS("inline-waiting-calls", inline_waiting_calls(module)),
    PASS("isolate-branches", isolate_branches(module)),
    PASS("join-branch-loads", join_branch_loads(with_named_buffers(module))),
    PASS("leave-first", leave_first(module)),
    PASS("lift-loads", lift_loads(with_named_buffers(module), assumptions)),
    PASS("lower-indexing", lower_indexing(module, assumptions.small_arrays)),
    PASS("lower-irregular-loops", lower_irregular_loops(module)),
    PASS("make-resumable", if (needs_resuming(with_named_buffers(module), assumptions))
                               make_resumable(module, BlockScheduling::ByPausing)),
    PASS("mark-polling-loops", mark_polling_loops(module)),
    PASS("merge-stores", merge_stores(with_named_buffers(module), assumptions)),
    PASS("merge-unguarded-stores", merge_unguarded_stores(with_offsets(module))),
    PASS("narrow-floats", narrow_floats(module)),
    PASS("narrow-integers", narrow_integers(module, assumptions)),
    PASS("nest-exits", nest_exits(module)),
    PASS("predicate", predicate(with_offsets(module), Branching::Uniform)),
    PASS("promote-local-arrays", promote_local_arrays(with_named_buffers(module))),
    PASS("promote-objects", for (ir::Function& each : module.functions) promote_objects(module, each)),
    PASS("rebase-loops", rebase_loops(module)),
    PASS("refill-lanes", refill_lanes(with_named_buffers(module), assumptions, 0)),
    PASS("regroup-grid-loops", regroup_grid_loops(with_named_buffers(module))),
    PASS("rejoin-indices", rejoin_indices(with_offsets(module))),
    PASS("rematerialize", rematerialize(module)),
    PASS("remove-dead-code", remove_dead_code(module)),
    PASS("hoist-addresses", hoist_addresses(module)),
    PASS("place-in-windows", place_in_windows(module)),
    PASS("remove-debugger-hooks", remove_debugger_hooks(module)),
    PASS("remove-line-marks", remove_line_marks(module)),
    PASS("remove-returns", for (ir::Function& each : module.functions) remove_returns(each)),
    PASS("remove-unused-parameters", remove_unused_parameters(module)),
    PASS("resolve-addresses", if (module.options.is_cpp) resolve_addresses(module)),
    PASS("resolve-buffers", resolve_buffers(module)),
    PASS("resolve-distances", resolve_distances(module, assumptions)),
    PASS("resume-if-needed", resume_if_needed(with_offsets(module), assumptions)),
    PASS("reuse-loads", reuse_loads(with_named_buffers(module), assumptions)),
    PASS("saturate-conversions", saturate_conversions(module)),
    PASS("simplify", simplify(module, assumptions)),
    PASS("spell-out-indices", spell_out_indices(module, module.kernel())),
    PASS("split-counters", split_counters(with_offsets(module))),
    PASS("split-sums", split_sums(module)),
    PASS("split-variables", split_variables(module)),
    PASS("tile-threads", tile_threads(with_named_buffers(module), assumptions, 1, 2)),
    PASS("unroll-loops", unroll_loops(with_named_buffers(module))),
    PASS("unroll-row-walks", unroll_row_walks(with_named_buffers(module), assumptions)),
    PASS("version-coordinates", version_coordinates(with_named_buffers(module))),
    PASS("version-interior", version_interior(with_named_buffers(module), assumptions)),
    PASS("version-loops", version_loops(with_offsets(module), assumptions)),
};

#undef PASS

/// The line of `text` in which it first differs from `other`.
std::string_view first_difference(std::string_view text, std::string_view other) {
  const size_t at = std::ranges::mismatch(text, other).in1 - text.begin();
  const size_t start = text.substr(0, at).rfind('\n') + 1;
  return text.substr(start, text.find('\n', at) - start);
}

void watch(std::string_view moment, std::string_view name, const ir::Module& module) {
  const bool prints = settings::prints_passes();
  if (prints) std::fputs(cat("// ---- ", moment, name, '\n', ir::to_text(module), '\n').c_str(), stderr);
  if (!prints && !settings::verifies_passes()) return;
  try {
    check_module(module);
  } catch (const Error& error) {
    throw Error(cat(error.what(), "\nnote: this is the IR ", moment, name));
  }
}

}  // namespace

std::span<const Pass> all_passes() { return kPasses; }

void check_module(const ir::Module& module) {
  ir::verify(module);
  const std::string text = ir::to_text(module);
  const std::string again = ir::to_text(ir::parse(text, "<printed>"));
  if (again != text) {
    throw Error(cat("the IR changes when it is printed and parsed, from\n", first_difference(text, again), "\nto\n",
                    first_difference(again, text)));
  }
}

void before_passes(const ir::Module& module) { watch("before the passes", "", module); }
void after_pass(std::string_view name, const ir::Module& module) { watch("after ", name, module); }

}  // namespace lanewise::passes
