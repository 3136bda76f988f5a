#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "frontend/python/program.h"
#include "ir/walk.h"

namespace lanewise::frontend {

/// Where the buffers in one function's variables may come from, whatever the order of its statements.
class Origins {
 public:
  /// A buffer or a parameter.
  using Origin = std::pair<ir::Op, uint32_t>;

  Origins(const Program& program, const ir::Function& function) {
    for (const ir::VariableId id : function.parameters) held_[id] = {{ir::Op::Variable, id}};
    do {
      has_grown_ = false;
      ir::for_each_statement(function.body, [&](const ir::Statement& statement) { follow(program, statement); });
    } while (has_grown_);
  }

  bool may_hold(const ir::Expr& variable, const ir::Expr& origin) {
    return held_[variable->id].contains(named(origin));
  }
  bool may_return(const ir::Expr& origin) const { return returned_.contains(named(origin)); }

 private:
  static Origin named(const ir::Expr& origin) { return {origin->op, origin->id}; }

  void follow(const Program& program, const ir::Statement& statement) {
    if (const auto* assign = statement.as<ir::Assign>()) {
      if (assign->value->type == Scalar::Buffer) flow(assign->value, held_[assign->target]);
    } else if (const auto* exit = statement.as<ir::Return>()) {
      for (const ir::Expr& value : exit->values) flow(value, returned_);
    } else if (const auto* call = statement.as<ir::Call>()) {
      const Specialization& callee = program.specialization(call->callee);
      for (size_t k = 0; k < call->arguments.size(); ++k) {
        if (!callee.is_recursive && !callee.local_arrays.returned_parameters.contains(k)) continue;
        for (const ir::VariableId result : call->results) flow(call->arguments[k], held_[result]);
      }
    }
  }

  void flow(const ir::Expr& value, std::set<Origin>& into) {
    if (value->type != Scalar::Buffer) return;
    for (const ir::Expr& operand : value->operands) flow(operand, into);
    for (const Origin& origin : value->op == ir::Op::Variable ? held_[value->id] : std::set{named(value)})
      has_grown_ |= into.insert(origin).second;
  }

  std::map<ir::VariableId, std::set<Origin>> held_;
  std::set<Origin> returned_;
  bool has_grown_ = false;
};

}  // namespace lanewise::frontend
