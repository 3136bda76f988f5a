#include "instrument/assignments.h"

#include "analysis/liveness.h"
#include "ir/walk.h"

namespace lanewise::instrument {

using namespace ir;

Assignments::Assignments(Function& function, const std::vector<Input>& inputs) {
  for (const Local& local : function.locals) {
    for (const Expr& part : local.parts) {
      if (part->op == Op::Variable) names_.try_emplace(part->id, local.name);
    }
  }
  // Values of the types that no argument can have, such as an optional number, are in no `Local`.
  for (VariableId id = 0; id < function.variables.size(); ++id) {
    if (!function.variables[id].name.empty()) names_.try_emplace(id, function.variables[id].name);
  }
  analysis::VariableSet doubtful = analysis::Liveness(function).at_entry();
  for (const VariableId parameter : function.parameters) doubtful.erase(parameter);
  for (const Input& input : inputs) {
    if (input.type != Scalar::Buffer) doubtful.erase(input.id);
  }
  const auto track = [&](VariableId id) {
    if (names_.contains(id) && !flags_.contains(id)) flags_[id] = function.add_variable({"", Scalar::Bool});
  };
  doubtful.for_each(track);
  for (size_t tracked = 0; tracked != flags_.size();) {
    tracked = flags_.size();
    for_each_statement(function.body, [&](const Statement& statement) {
      if (moved_by(statement)) track(statement.as<Assign>()->target);
    });
  }
}

std::optional<VariableId> Assignments::flag_of(VariableId variable) const {
  const auto found = flags_.find(variable);
  return found == flags_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<VariableId> Assignments::moved_by(const Statement& statement) const {
  const auto* assign = statement.as<Assign>();
  if (assign == nullptr || !names_.contains(assign->target)) return std::nullopt;
  const Node* source = assign->value.get();
  while (source->op == Op::Convert) source = source->operands[0].get();
  if (source->op != Op::Variable || !flags_.contains(source->id)) return std::nullopt;
  return name_of(source->id) == name_of(assign->target) ? std::optional(source->id) : std::nullopt;
}

}  // namespace lanewise::instrument
