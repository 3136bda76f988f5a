#include "passes/memory/hoist_loads.h"

#include <algorithm>
#include <set>
#include <vector>

#include "analysis/cost.h"
#include "analysis/early_values.h"
#include "analysis/effects.h"
#include "analysis/fixed_bounds.h"
#include "analysis/usage.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// More would only move from their array to the stack.
constexpr size_t kMostHoisted = 12;
constexpr Wide kFewestIterations = 4;

class LoadHoister {
 public:
  LoadHoister(Module& module, const Assumptions& assumptions)
      : module_(module), bounds_(module, assumptions), usage_(analysis::usage_of(module)), calls_(module) {}

  bool has_found = false;

  void run(Block& block) {
    Block out;
    for (Statement& statement : block) {
      if (is_worth_leaving(statement)) {
        const std::set<VariableId> assigned = targets_of({&statement, 1});
        hoisted_.clear();
        take_loads({&statement, 1}, assigned, out);
      }
      for_each_block(statement, [&](Block& nested) { run(nested); });
      out.push_back(std::move(statement));
    }
    block = std::move(out);
  }

 private:
  /// A thread that has word with others may be waiting for the host to write.
  bool is_worth_leaving(const Statement& loop) const {
    if (!is_loop(loop) || (loop.as<For>() && analysis::most_iterations(*loop.as<For>()) < kFewestIterations))
      return false;
    return !any_statement({&loop, 1}, [&](const Statement& each) { return calls_.may_communicate(each); });
  }

  void take_loads(std::span<Statement> block, const std::set<VariableId>& assigned, Block& out) {
    // What ends with leaving the loop may run only once.
    if (!block.empty() && (block.back().as<Break>() || block.back().as<Return>())) return;
    for (Statement& statement : block) {
      for_each_operand(statement, [&](Expr& operand) {
        operand = rewrite_nodes(operand, [&](const Expr& node) {
          return node->op == Op::Load ? take_load(node, assigned, statement.span, out) : node;
        });
      });
      for_each_block(statement, [&](Block& nested) { take_loads(nested, assigned, out); });
    }
  }

  Expr take_load(const Expr& node, const std::set<VariableId>& assigned, Span span, Block& out) {
    const Access access(*node);
    if (access.buffer->op != Op::Buffer || module_.buffers[access.buffer_id()].space != Space::Global ||
        usage_.buffers[access.buffer_id()].written || access.offset->op == Op::Constant || !bounds_.contain(access)) {
      return node;
    }
    const Interval range = access.offset->range;
    const auto found = std::ranges::find_if(hoisted_, [&](const Assign& each) {
      return equal(each.value, node) && range.within(Access(*each.value).offset->range);
    });
    if (found != hoisted_.end()) return with_range(read(found->target, node->type), node->range);
    const Expr early = analysis::early_load(access, assigned);
    if (!early || hoisted_.size() == kMostHoisted) return node;
    const VariableId variable = module_.kernel().add_variable({module_.buffers[access.buffer_id()].name, node->type});
    out.push_back({Assign{variable, early}, span});
    hoisted_.push_back({variable, node});
    has_found = true;
    return with_range(read(variable, node->type), node->range);
  }

  Module& module_;
  analysis::FixedBounds bounds_;
  analysis::Usage usage_;
  analysis::CallEffects calls_;
  std::vector<Assign> hoisted_;  ///< From the present loop, as they stood there.
};

}  // namespace

bool hoist_loads(Module& module, const Assumptions& assumptions) {
  if (!assumptions.disjoint || !assumptions.gapless) return false;
  LoadHoister hoister(module, assumptions);
  hoister.run(module.kernel().body);
  return hoister.has_found;
}

}  // namespace lanewise::passes
