#include "passes/waiting/isolate_branches.h"

#include <algorithm>
#include <utility>

#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

bool holds_barrier(const Statement& statement) {
  return any_statement({&statement, 1},
                       [](const Statement& each) { return is_barrier(each) || performs(each, Effect::Warp); });
}

bool jumps_out(const Statement& statement) {
  const auto* branch = statement.as<If>();
  if (branch == nullptr) return is_jump(statement);
  return std::ranges::any_of(branch->then_body, jumps_out) || std::ranges::any_of(branch->else_body, jumps_out);
}

/// Whether it has a say in which barrier comes next, given that one lies ahead.
bool steers(const Statement& statement) {
  return jumps_out(statement) || ((statement.as<If>() || is_loop(statement)) && holds_barrier(statement));
}

/// Whether the driver may compile it to a branch. A vote of the block begins with one, and ends with a barrier.
bool may_branch(const Statement& statement) {
  if (!statement.as<Assign>() && !performs(statement, Effect::Write)) return !performs(statement, Op::Barrier);
  bool found = false;
  for_each_operand(statement, [&](const Expr& operand) {
    found |= any_node(operand, [](const Expr& node) {
      const Op op = node->op;
      return is_lazy(op) || has(op, Trait::Divides) || is_library_call(op);
    });
  });
  return found;
}

void isolate(Block& block, bool is_whole_kernel) {
  const auto tail = is_whole_kernel ? std::find_if(block.rbegin(), block.rend(), holds_barrier).base() : block.end();
  Block out;
  Block stretch;  // The code since the last barrier, or the last statement that steers.
  bool follows_steering = !is_whole_kernel;
  const auto end_stretch = [&](bool precedes_steering, Span span) {
    const bool has_branch = std::ranges::any_of(stretch, may_branch);
    if (has_branch && follows_steering) out.push_back({Perform{Op::Barrier}, stretch.front().span});
    append(out, std::exchange(stretch, {}));
    if (has_branch && precedes_steering) out.push_back({Perform{Op::Barrier}, span});
  };
  for (auto at = block.begin(); at != block.end(); ++at) {
    if (at < tail && steers(*at)) {
      end_stretch(true, at->span);
      for_each_block(*at, [](Block& nested) { isolate(nested, false); });
      out.push_back(std::move(*at));
      follows_steering = true;
      continue;
    }
    stretch.push_back(std::move(*at));
    if (is_barrier(stretch.back())) {
      end_stretch(false, {});
      follows_steering = false;
    }
  }
  if (!stretch.empty()) end_stretch(!is_whole_kernel, stretch.back().span);
  block = std::move(out);
}

}  // namespace

void isolate_branches(Module& module) { isolate(module.kernel().body, true); }

}  // namespace lanewise::passes
