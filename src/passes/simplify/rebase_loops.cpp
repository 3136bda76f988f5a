#include "passes/simplify/rebase_loops.h"

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "analysis/cost.h"
#include "analysis/effects.h"
#include "analysis/linear_form.h"
#include "analysis/speculation.h"
#include "ir/blocks.h"
#include "ir/ranges.h"

namespace lanewise::passes {

using namespace ir;

namespace {

constexpr Wide kLongestCutWindow = 32, kMostStrides = 8;
constexpr size_t kMostDefinitions = 32;

bool may_be_end(const Node& value) {
  return is_integer(value.type) && (value.op == Op::Add || value.op == Op::Sub || value.op == Op::Min ||
                                    value.op == Op::Max || value.op == Op::Variable);
}

/// One end of a window, and the limit that cuts it off, if there is one.
struct End {
  Expr place, limit = nullptr;
};

std::vector<End> readings_of(const Expr& bound, Op cut) {
  if (bound->op != cut) return {{bound}};
  return {{bound}, {bound->operands[0], bound->operands[1]}, {bound->operands[1], bound->operands[0]}};
}

class Rebaser {
 public:
  Rebaser(Function& function, const analysis::CallEffects& calls) : function_(function), calls_(calls) {}

  bool has_found = false;

  /// What the variables hold, in terms of others.
  using Definitions = std::vector<Assign>;

  void run(Block& block, Definitions known) {
    for (Statement& statement : block) {
      auto* assign = statement.as<Assign>();
      if (assign) assign->value = with_fixed_lengths(assign->value, known);
      const Expr value = assign && may_be_end(*assign->value) ? resolved(assign->value, known) : nullptr;
      const std::set<VariableId> targets = targets_of({&statement, 1});
      const Definitions before = statement.as<If>() || statement.as<Scope>() ? known : Definitions();
      std::erase_if(
          known, [&](const Assign& each) { return targets.contains(each.target) || reads_any(each.value, targets); });
      for_each_block(statement, [&](Block& nested) { run(nested, is_loop(statement) ? known : before); });
      if (auto* loop = statement.as<For>()) rebase(*loop, statement.span, known, targets);
      if (!value || !analysis::is_cheap(value) || reads_any(value, targets)) continue;
      if (known.size() == kMostDefinitions) known.erase(known.begin());
      known.push_back({assign->target, value});
    }
  }

 private:
  static Expr resolved(const Expr& value, const Definitions& known) {
    return rewrite_nodes(value, [&](const Expr& node) {
      const auto found = node->op == Op::Variable ? std::ranges::find(known, node->id, &Assign::target) : known.end();
      return found != known.end() ? found->value : node;
    });
  }

  /// As of the slice `a[i - 1 : i + 2]`.
  Expr with_fixed_lengths(const Expr& value, const Definitions& known) {
    return rewrite_nodes(value, [&](const Expr& node) {
      if (node->op != Op::Sub || !is_integer(node->type) || node->operands[1]->op == Op::Constant || reads_memory(node))
        return node;
      const analysis::LinearForm first(resolved(node->operands[1], known)), last(resolved(node->operands[0], known));
      const std::optional<Wide> length = first.distance_to(last);
      has_found |= length.has_value();
      return length ? constant(node->type, *length) : node;
    });
  }

  void rebase(For& loop, Span span, const Definitions& known, const std::set<VariableId>& targets) {
    if (loop.start->op == Op::Constant || loop.step->op != Op::Constant || !is_signed(loop.step->type) ||
        reads_memory(loop.start) || reads_any(loop.start, targets)) {
      return;
    }
    for (const End& first : readings_of(resolved(loop.start, known), Op::Max)) {
      for (const End& last : readings_of(resolved(loop.stop, known), Op::Min)) {
        if (const std::optional<Wide> length = length_of(loop, first, last))
          return count_from_zero(loop, span, first, last, *length);
      }
    }
    if (has_few_strides(loop)) {
      const Wide length = analysis::most_iterations(loop) * loop.step->range.low;
      count_from_zero(loop, span, {loop.start},
                      {make(Op::Add, {loop.start, constant(loop.start->type, length)}), loop.stop}, length);
    }
  }

  /// As where a block's threads share out a table: each starts within the first step.
  bool has_few_strides(const For& loop) const {
    return loop.stop->op == Op::Constant && loop.start->range.within({0, loop.step->range.low - 1}) &&
           loop.stop->range.within({0, INT32_MAX / 2}) && loop.step->range.within({0, INT32_MAX / 2}) &&
           analysis::most_iterations(loop) <= kMostStrides && !cooperates(loop);
  }

  bool cooperates(const For& loop) const {
    return any_statement(loop.body, [&](const Statement& each) { return calls_.may_cooperate(each); });
  }

  std::optional<Wide> length_of(const For& loop, const End& first, const End& last) const {
    if (first.place->op == Op::Constant || !first.place->range.within(kAddable) || !last.place->range.within(kAddable))
      return std::nullopt;
    const std::optional<Wide> length = analysis::LinearForm(first.place).distance_to(analysis::LinearForm(last.place));
    if (!length || !Interval{*length, *length}.fits(loop.step->type)) return std::nullopt;
    if (!first.limit && !last.limit) return length;
    const bool suits = is_constant(loop.step, 1) && *length <= kLongestCutWindow && !cooperates(loop);
    return suits ? length : std::nullopt;
  }

  void count_from_zero(For& loop, Span span, const End& first, const End& last, Wide length) {
    has_found = true;
    const Scalar type = loop.step->type;
    const Expr index = function_.read(loop.counter);
    loop.counter = function_.add_variable({function_.variables[index->id].name + "_step", type});
    loop.start = constant(type, 0);
    loop.stop = constant(type, length);
    const Expr place =
        make_exact(Op::Add, {first.place, function_.read(loop.counter)}, first.place->range.join(last.place->range));
    Expr is_inside = boolean(true);
    if (first.limit) is_inside = make(Op::Ge, {index, first.limit});
    if (last.limit) is_inside = make(Op::AndThen, {is_inside, make(Op::Lt, {index, last.limit})});
    if (first.limit || last.limit) loop.body = {{If{is_inside, std::move(loop.body), {}}, span}};
    loop.body.insert(loop.body.begin(), {Assign{index->id, place}, span});
  }

  Function& function_;
  const analysis::CallEffects& calls_;
};

}  // namespace

bool rebase_loops(Module& module) {
  const analysis::CallEffects calls(module);
  bool has_found = false;
  for (Function& function : module.functions) {
    Rebaser rebaser(function, calls);
    rebaser.run(function.body, {});
    has_found |= rebaser.has_found;
  }
  return has_found;
}

}  // namespace lanewise::passes
