#include "codegen/c/unrolling.h"

#include <algorithm>
#include <optional>
#include <set>

#include "analysis/cost.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::c {

using namespace ir;

namespace {

/// Half of the registers that a thread may have.
constexpr int64_t kMostBytes = 512;
constexpr double kMostUnrolledCode = 16'000;
constexpr Wide kFewestSplitIterations = 256;

/// The loops whose unrolling would make something constant. Absent if nothing would.
using Loops = std::optional<std::set<const Statement*>>;

void add(Loops& into, const Loops& more) {
  if (!more) into.reset();
  if (into) into->insert(more->begin(), more->end());
}

class IndexTracer {
 public:
  IndexTracer(const Module& module, const Function& function) : module_(module) {
    for_each_statement(function.body, [&](const Statement& statement) {
      if (!statement.as<For>()) for_each_target(statement, [&](VariableId id) { ++assignments_[id]; });
    });
    for (const VariableId parameter : function.parameters) ++assignments_[parameter];
    for_each_statement(function.body, [&](const Statement& statement) { visit(statement); });
  }

  std::map<BufferId, Loops> arrays;

 private:
  Loops of(const Expr& value) const {
    if (value->op == Op::Variable) return variables_.contains(value->id) ? variables_.at(value->id) : std::nullopt;
    if (value->op == Op::Load || (value->operands.empty() && value->op != Op::Constant)) return std::nullopt;
    Loops loops(std::in_place);
    for (const Expr& operand : value->operands) add(loops, of(operand));
    return loops;
  }

  void note_use(const Expr& buffer, const Loops& loops) {
    if (buffer->op != Op::Buffer || module_.buffers[buffer->id].space != Space::Local) return;
    Loops& known = arrays.try_emplace(buffer->id, std::in_place).first->second;
    add(known, module_.buffers[buffer->id].bytes <= kMostBytes ? loops : std::nullopt);
  }

  void visit(const Statement& statement) {
    for_each_access(statement, [&](const Access& access) { note_use(access.buffer, of(access.offset)); });
    if (!access_of(statement)) for_each_operand(statement, [&](const Expr& passed) { note_use(passed, std::nullopt); });
    if (const auto* assign = statement.as<Assign>(); assign && assignments_[assign->target] == 1)
      variables_[assign->target] = of(assign->value);
    if (const auto* loop = statement.as<For>()) {
      Loops loops = std::set{&statement};
      for_each_operand(statement, [&](const Expr& bound) { add(loops, of(bound)); });
      if (loops && worst_cost(module_, {&statement, 1}, analysis::Measure::Size) > kMostUnrolledCode) loops.reset();
      variables_[loop->counter] = std::move(loops);
    }
  }

  const Module& module_;
  std::map<VariableId, int> assignments_;
  std::map<VariableId, Loops> variables_;
};

/// The compiler would go on to unroll a loop that these hold, however long.
bool hold_no_others(const std::set<const Statement*>& loops) {
  return std::ranges::none_of(loops, [&](const Statement* loop) {
    return any_statement({loop, 1}, [&](const Statement& each) { return is_loop(each) && !loops.contains(&each); });
  });
}

}  // namespace

std::map<const Statement*, Unrolling> choose_unrolling(const Module& module, const Function& function,
                                                       const analysis::CallEffects& calls) {
  std::map<const Statement*, Unrolling> chosen;
  const auto listens = [&](const Statement& each) { return calls.may_listen(each); };
  for_each_statement(function.body, [&](const Statement& statement) {
    if (is_loop(statement) && any_statement({&statement, 1}, listens)) chosen.emplace(&statement, Unrolling::Never);
  });
  for (const auto& [id, loops] : IndexTracer(module, function).arrays) {
    if (!loops || !hold_no_others(*loops)) continue;
    for (const Statement* loop : *loops) chosen.emplace(loop, Unrolling::Whole);
  }
  return chosen;
}

bool skips_one_of_many(const For& loop) {
  const If* branch = loop.body.empty() ? nullptr : loop.body.front().as<If>();
  if (branch == nullptr || loop.stop->op != Op::Constant || analysis::most_iterations(loop) < kFewestSplitIterations)
    return false;
  const Node& test = *branch->condition;
  const bool skips = test.op == Op::Eq ? branch->then_body.size() == 1 && branch->then_body[0].as<Continue>()
                                       : test.op == Op::Ne && loop.body.size() == 1 && branch->else_body.empty();
  return skips && !reads_memory(branch->condition) && std::ranges::any_of(test.operands, [&](const Expr& side) {
           return side->op == Op::Variable && side->id == loop.counter;
         });
}

}  // namespace lanewise::c
