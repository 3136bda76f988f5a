#include "passes/schedule/refill_lanes.h"

#include <algorithm>
#include <span>
#include <vector>

#include "analysis/cost.h"
#include "analysis/divergence.h"
#include "analysis/speculation.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// What it costs to leave a loop and come back, besides the kernel's own code: mostly two wrong guesses at branches.
constexpr double kRefillOverhead = 80;

/// The constructs from the kernel's body down to a loop, and that loop.
using Descent = std::vector<Statement*>;

class LoopFinder {
 public:
  LoopFinder(Module& module, const Divergence& in_gang) : module_(module), in_gang_(in_gang) {
    search(module.kernel().body);
  }

  Descent best;
  double size = 0;

 private:
  void search(Block& block) {
    for (Statement& statement : block) {
      open_.push_back(&statement);
      if (!is_loop(statement) || !is_uneven(statement)) {
        for_each_block(statement, [&](Block& nested) { search(nested); });
      } else if (const double own = code_size(module_, {&statement, 1}); own > size) {
        best = open_;
        size = own;
      }
      open_.pop_back();
    }
  }

  /// The counts of a loop such as `range(i, n, step)` differ too little between neighbours.
  bool is_uneven(const Statement& loop) const {
    const Paths& paths = in_gang_.paths(loop);
    const auto* counted = loop.as<For>();
    if (counted == nullptr || any_statement(counted->body, is_jump)) return paths.parts || paths.leaks;
    return in_gang_.shape(counted->start).is_varying() || in_gang_.shape(counted->stop).is_varying();
  }

  const Module& module_;
  const Divergence& in_gang_;
  Descent open_;
};

class Refiller {
 public:
  Refiller(Function& kernel, Descent descent, int idle_eighths)
      : kernel_(kernel),
        descent_(std::move(descent)),
        idle_eighths_(idle_eighths),
        paused_(kernel.add_variable({"paused", Scalar::Bool})),
        span_(descent_.back()->span) {}

  void run(int axis, Block before) {
    const VariableId number = kernel_.add_variable({"", Scalar::Int32});
    Interval range = {1, 0};
    const auto is_own = [&](const Expr& node) {
      return node->op == Op::GlobalIdx && node->id == static_cast<uint32_t>(axis);
    };
    Block body = resumable(kernel_.body, 0, 0);
    for_each_node(body, [&](const Expr& node) { range = is_own(node) ? range.join(node->range) : range; });
    const VariableId thread =
        kernel_.add_variable({"thread", range.fits(Scalar::Int32) ? Scalar::Int32 : Scalar::Int64});
    const Scalar type = kernel_.variables[thread].type;
    rewrite_nodes(body, [&](const Expr& node) {
      return is_own(node) ? convert(with_range(kernel_.read(thread), node->range), Scalar::Int64) : node;
    });
    const Expr taken = kernel_.read(number);
    Block take = {
        at(Perform{.op = Op::TakeThread, .result = number}),
        at(If{make(Op::Lt, {taken, constant(Scalar::Int32, 0)}), {at(Return{})}, {}}),
        at(Assign{thread, make(Op::Add, {convert(position(Op::GlobalIdx, axis), type), convert(taken, type)})})};
    before.push_back(at(Assign{paused_, boolean(false)}));
    before.push_back(at(While{boolean(true), {unless_paused(std::move(take)), at(Scope{"thread", std::move(body)})}}));
    kernel_.body = std::move(before);
  }

 private:
  Statement at(auto node) const { return {std::move(node), span_}; }
  Expr is_paused() const { return kernel_.read(paused_); }
  Statement unless_paused(Block body) const { return at(If{make(Op::Not, {is_paused()}), std::move(body), {}}); }

  /// `block` holds the construct at `depth`, inside so many `scopes` of the kernel's own. `first` comes before it.
  Block resumable(Block& block, size_t depth, uint32_t scopes, Block first = {}) {
    Statement& construct = *descent_[depth];
    const auto place = block.begin() + (&construct - block.data());
    first.insert(first.end(), block.begin(), place);
    Block start_of_body;
    if (construct.as<For>()) construct.node = counted_by_hand(*construct.as<For>(), first, start_of_body);
    Block out;
    if (!first.empty()) out.push_back(unless_paused(std::move(first)));
    if (depth + 1 == descent_.size()) {
      append(out, pausing(std::move(*construct.as<While>()), std::move(start_of_body), scopes));
    } else {
      reenter(construct, depth + 1, scopes, std::move(start_of_body));
      out.push_back(std::move(construct));
    }
    out.insert(out.end(), place + 1, block.end());
    return out;
  }

  void reenter(Statement& construct, size_t depth, uint32_t scopes, Block start_of_body) {
    if (auto* scope = construct.as<Scope>()) {
      scope->body = resumable(scope->body, depth, scopes + 1);
    } else if (auto* loop = construct.as<While>()) {
      loop->condition = make(Op::OrElse, {is_paused(), loop->condition});
      loop->body = resumable(loop->body, depth, scopes, std::move(start_of_body));
    } else {
      If& branch = *construct.as<If>();
      if (std::ranges::none_of(branch.then_body, [&](const Statement& each) { return &each == descent_[depth]; })) {
        branch.condition = make(Op::Not, {branch.condition});
        branch.then_body.swap(branch.else_body);
      }
      branch.condition = make(Op::OrElse, {is_paused(), branch.condition});
      branch.then_body = resumable(branch.then_body, depth, scopes);
    }
  }

  /// A regular loop, as a `While` that keeps its next count in a variable, so that `continue` needs no change.
  While counted_by_hand(For& loop, Block& before, Block& start_of_body) {
    const Expr next = kernel_.read(kernel_.add_variable(kernel_.variables[loop.counter]));
    before.push_back(at(Assign{next->id, loop.start}));
    start_of_body = {at(Assign{loop.counter, next}), at(Assign{next->id, make(Op::Add, {next, loop.step})})};
    const Expr moves = make(Op::Ne, {loop.step, constant(next->type, 0)});
    return {make(Op::And, {moves, make(loop.step->range.low >= 0 ? Op::Lt : Op::Gt, {next, loop.stop})}),
            std::move(loop.body)};
  }

  /// A lane that comes back tests the condition again, which changes nothing.
  Block pausing(While loop, Block start_of_body, uint32_t scopes) {
    const VariableId wants = kernel_.add_variable({"", Scalar::Bool});
    Block body = {at(Perform{Op::WantsThreads, {constant(Scalar::Int32, idle_eighths_)}, wants}),
                  at(If{kernel_.read(wants), {at(Assign{paused_, boolean(true)}), at(Break{})}, {}})};
    append(body, std::move(start_of_body));
    append(body, std::move(loop.body));
    return {at(Assign{paused_, boolean(false)}), at(While{loop.condition, std::move(body)}),
            at(If{is_paused(), {at(Return{{}, scopes})}, {}})};
  }

  Function& kernel_;
  Descent descent_;
  int idle_eighths_;
  VariableId paused_;
  Span span_;
};

/// The assignments on the way to the loop that give every thread of a row one value for good. Left where they are, they
/// would run under a mask, and so make vectors of scalars.
std::vector<Statement*> common_assignments(Function& kernel, const Descent& descent, const Divergence& in_gang) {
  std::vector<int> assignments(kernel.variables.size());
  for_each_statement(kernel.body, [&](const Statement& statement) {
    for_each_target(statement, [&](VariableId id) { ++assignments[id]; });
  });
  const auto may_change = [&](const Expr& node) {
    return node->op == Op::Variable ? assignments[node->id] != 0 : !in_gang.shape(node).is_uniform();
  };
  std::vector<Statement*> found;
  const auto search = [&](Block& block) {
    for (Statement& statement : block) {
      const auto* assign = statement.as<Assign>();
      if (!assign || assignments[assign->target] != 1 || !is_cheap(assign->value) ||
          any_node(assign->value, may_change))
        continue;
      assignments[assign->target] = 0;
      found.push_back(&statement);
    }
  };
  search(kernel.body);
  for (Statement* construct : std::span(descent).first(descent.size() - 1)) for_each_block(*construct, search);
  return found;
}

}  // namespace

bool refill_lanes(Module& module, const Assumptions& assumptions, int axis) {
  Function& kernel = module.kernel();
  const bool is_independent = !any_statement(kernel.body, [](const Statement& statement) {
    return statement.as<Call>() || (statement.as<Perform>() && !access_of(statement));
  });
  if (!is_independent || !any_statement(kernel.body, is_loop)) return false;
  const Divergence in_gang(module, 0, GangLayout{GangLayout::Kind::Fused, kWarpSize, axis}, assumptions.block);
  const LoopFinder loop(module, in_gang);
  if (loop.best.empty()) return false;
  const double refill = kRefillOverhead + code_size(module, kernel.body) - loop.size;
  const int eighths = refill > 2 * loop.size ? 4 : refill > loop.size ? 3 : 2;
  Block before;
  for (Statement* assignment : common_assignments(kernel, loop.best, in_gang)) {
    before.push_back(*assignment);
    assignment->node = If{boolean(false), {}, {}};
  }
  Refiller(kernel, loop.best, eighths).run(axis, std::move(before));
  rewrite_statements(kernel.body, [](Statement statement, Block& out) {
    const auto* branch = statement.as<If>();
    const bool is_idle = branch && branch->then_body.empty() && branch->else_body.empty();
    if (!is_idle || reads_memory(branch->condition)) out.push_back(std::move(statement));
  });
  return true;
}

}  // namespace lanewise::passes
