#include "passes/memory/hoist_loads.h"

#include <algorithm>
#include <set>
#include <vector>

#include "analysis/cost.h"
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

/// The same value, without what is known only where it stands. Null if it is more than sums and products of what the
/// loop leaves alone.
Expr before_loop(const Expr& value, const std::set<VariableId>& assigned) {
  if (value->op == Op::Variable) return assigned.contains(value->id) ? nullptr : read(value->id, value->type);
  if (effect_of(value->op) == Effect::Thread) return position(value->op, static_cast<int>(value->id));
  if (value->op == Op::Constant) return value;
  if (value->op != Op::Add && value->op != Op::Sub && value->op != Op::Mul && value->op != Op::Convert) return nullptr;
  std::vector<Expr> operands;
  for (const Expr& operand : value->operands) {
    operands.push_back(is_integer(operand->type) ? before_loop(operand, assigned) : nullptr);
    if (!operands.back()) return nullptr;
  }
  return value->op == Op::Convert ? convert(operands[0], value->type) : make(value->op, std::move(operands));
}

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
    return !any_statement({&loop, 1},
                          [&](const Statement& each) { return calls_.may_cooperate(each) || calls_.may_listen(each); });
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
    Expr offset = before_loop(access.offset, assigned);
    if (!offset || hoisted_.size() == kMostHoisted) return node;
    offset = make(Op::Max, {offset, constant(offset->type, range.low)});
    offset = make(Op::Min, {offset, constant(offset->type, range.high)});
    const VariableId variable = module_.kernel().add_variable({module_.buffers[access.buffer_id()].name, node->type});
    out.push_back({Assign{variable, load(node->type, access.buffer, offset, access.unit, access.site)}, span});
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
