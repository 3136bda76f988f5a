#include "passes/lower/resolve_buffers.h"

#include "analysis/usage.h"
#include "ir/blocks.h"
#include "passes/lower/resolve_distances.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// Turns `Buffer` values into the buffers' numbers, except where an access names one.
class Resolver {
 public:
  Resolver(Module& module, FunctionId id, const PointsTo& points_to)
      : module_(module), function_(module.functions[id]), id_(id), points_to_(points_to) {}

  void run() {
    rewrite_statements(function_.body, [&](Statement statement, Block& out) {
      if (auto* perform = statement.as<Perform>(); perform && accesses_memory(perform->op)) {
        append(out, resolve(std::move(*perform), statement.span));
        return;
      }
      for_each_operand(statement, [&](Expr& operand) { operand = resolve(operand); });
      out.push_back(std::move(statement));
    });
    for (auto* variables : {&function_.variables, &function_.results}) {
      for (Variable& variable : *variables) {
        if (variable.type == Scalar::Buffer) variable.type = Scalar::Int32;
      }
    }
  }

 private:
  Expr names(const Expr& value, BufferId id) const {
    return make(Op::Eq, {resolve(value), constant(Scalar::Int32, id)});
  }

  Expr resolve(const Expr& value) const {
    if (value->op == Op::Buffer) return constant(Scalar::Int32, value->id);
    if (value->op == Op::Variable && value->type == Scalar::Buffer) return read(value->id, Scalar::Int32);
    if (value->op == Op::Load) {
      const Expr offset = resolve(value->operands[1]);
      Expr result;
      for (const BufferId id : points_to_.of(id_, value->operands[0])) {
        const Expr candidate = with_operands(value, {buffer(id), offset});
        result = result ? make(Op::Select, {names(value->operands[0], id), candidate, result}) : candidate;
      }
      return result ? result : constant(value->type, 0);
    }
    if (value->op == Op::Distance) return resolve_distance(value->operands[0], value->operands[1]);
    if (value->op == Op::Address) return resolve_address(value->operands[0]);
    std::vector<Expr> operands;
    operands.reserve(value->operands.size());
    for (const Expr& operand : value->operands) operands.push_back(resolve(operand));
    return operands == value->operands ? value : with_operands(value, std::move(operands));
  }

  Expr resolve_address(const Expr& chosen) const {
    Expr result;
    for (const BufferId id : points_to_.of(id_, chosen)) {
      const Expr candidate = make(Op::Address, {buffer(id)});
      result = result ? make(Op::Select, {names(chosen, id), candidate, result}) : candidate;
    }
    return result ? result : int64(0);
  }

  Expr resolve_distance(const Expr& first, const Expr& second) const {
    Expr result;
    for (const BufferId from : points_to_.of(id_, first)) {
      for (const BufferId to : points_to_.of(id_, second)) {
        const Expr candidate = distance_between(module_, from, to, false);
        const Expr is_this_pair = make(Op::And, {names(first, from), names(second, to)});
        result = result ? make(Op::Select, {is_this_pair, candidate, result}) : candidate;
      }
    }
    return result ? result : int64(kFarApart);
  }

  Block resolve(Perform access, Span span) {
    const Expr chosen = access.operands[0];
    const std::vector<BufferId> candidates = points_to_.of(id_, chosen);
    Block result;
    for (size_t k = 1; k < access.operands.size(); ++k) {
      Expr& operand = access.operands[k] = resolve(access.operands[k]);
      if (candidates.size() < 2 || operand->operands.empty()) continue;
      const VariableId saved = function_.add_variable({"", operand->type});
      result.push_back({Assign{saved, operand}, span});
      operand = with_range(function_.read(saved), operand->range);
    }
    Block choice;
    for (const BufferId id : candidates) {
      access.operands[0] = buffer(id);
      Block one = {{access, span}};
      choice = choice.empty() ? one : Block{{If{names(chosen, id), one, choice}, span}};
    }
    append(result, std::move(choice));
    return result;
  }

  const Module& module_;
  Function& function_;
  FunctionId id_;
  const PointsTo& points_to_;
};

}  // namespace

void resolve_buffers(Module& module) {
  const PointsTo points_to(module);
  for (FunctionId id = 0; id < module.functions.size(); ++id) Resolver(module, id, points_to).run();
}

}  // namespace lanewise::passes
