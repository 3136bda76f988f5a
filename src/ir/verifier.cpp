#include "ir/verifier.h"

#include <algorithm>

#include "ir/walk.h"
#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::ir {
namespace {

bool is_library_float(Scalar type) { return type == Scalar::Float32 || type == Scalar::Float64; }

bool accepts(Typing typing, Scalar type) {
  switch (typing) {
    case Typing::Numbers: return is_integer(type) || is_float(type);
    case Typing::Integers: return is_integer(type);
    case Typing::Bits: return is_integer(type) || type == Scalar::Bool;
    case Typing::Bools: return type == Scalar::Bool;
    case Typing::Floats: return is_float(type);
    case Typing::Library: return is_library_float(type);
    default: return true;
  }
}

class Verifier {
 public:
  Verifier(const Module& module, const Function& function) : module_(module), function_(function) {}

  void check(const Block& block, bool in_loop, bool in_scope) {
    for (const Statement& statement : block) {
      span_ = statement.span;
      for_each_operand(statement, [&](const Expr& root) {
        require(root != nullptr, "an operand is missing");
        for_each_node(root, [&](const Expr& node) { check(*node); });
      });
      for_each_target(statement, [&](VariableId id) { require(id < function_.variables.size(), "unknown variable"); });
      require(in_loop || !(statement.as<Break>() || statement.as<Continue>()), "break or continue outside a loop");
      if (const auto* exit = statement.as<Return>(); exit && in_scope) {
        require(exit->values.empty(), "a return from an inlined function has values");
      } else {
        std::visit([&](const auto& node) { check(node); }, statement.node);
      }
      const bool is_scope = statement.as<Scope>() != nullptr;
      const bool is_loop = statement.as<While>() || statement.as<For>();
      for_each_block(statement, [&](const Block& nested) {
        check(nested, is_loop || (in_loop && !is_scope), in_scope || is_scope);
      });
    }
  }

 private:
  void require(bool holds, std::string_view problem, std::string_view subject = "") const {
    if (holds) return;
    throw Error(render({.message = cat("lanewise made invalid IR for ", function_.name, ": ", problem, ' ', subject),
                        .span = span_,
                        .help = "this is a bug in lanewise; please report it with this kernel"},
                       module_.sources));
  }

  Scalar type_of(VariableId id) const { return function_.variables[id].type; }

  void check_arity(Op op, size_t count) const {
    require(info(op).arity < 0 || count == static_cast<size_t>(info(op).arity), "wrong operand count in",
            info(op).text);
  }

  void check_access(Op op, const std::vector<Expr>& operands, int unit, SiteId site) const {
    require(operands[0]->type == Scalar::Buffer && is_signed(operands[1]->type), "no buffer and offset in",
            info(op).text);
    require(unit > 0 && site < module_.sites.size(), "no unit or site in", info(op).text);
  }

  bool has_special_types(const Node& node) const {
    const auto operand = [&](size_t index) { return node.operands[index]->type; };
    switch (node.op) {
      case Op::Variable: return node.id < function_.variables.size() && type_of(node.id) == node.type;
      case Op::Buffer: return node.id < module_.buffers.size();
      case Op::Select: return operand(0) == Scalar::Bool && operand(1) == node.type && operand(2) == node.type;
      case Op::Convert: return operand(0) != Scalar::Buffer && node.type != Scalar::Buffer;
      case Op::Bitcast: return size_of(operand(0)) == size_of(node.type);
      case Op::Distance:
        return operand(0) == Scalar::Buffer && operand(1) == Scalar::Buffer && node.type == Scalar::Int64;
      case Op::Ldexp: return is_library_float(node.type) && operand(1) == Scalar::Int32;
      case Op::Element:
        return node.operands.size() % 3 == 1 &&
               std::all_of(node.operands.begin(), node.operands.end(),
                           [](const Expr& e) { return e->type == Scalar::Int64 || e->type == Scalar::UInt64; });
      default: return true;
    }
  }

  void check(const Node& node) const {
    const OpInfo& row = info(node.op);
    require(row.effect <= Effect::Read, "an expression has the effect of", row.text);
    require(!is_complex(node.type), "a complex value in", row.text);
    check_arity(node.op, node.operands.size());
    if (node.op == Op::Load) check_access(node.op, node.operands, node.unit, node.id);
    if (row.typing == Typing::Special) {
      require(has_special_types(node), "wrong types in", row.text);
      return;
    }
    for (const Expr& operand : node.operands) {
      const Scalar wanted = row.typing == Typing::Comparison ? node.operands[0]->type : node.type;
      require(operand->type == wanted && accepts(row.typing, wanted), "wrong types in", row.text);
    }
  }

  void check(const Assign& assign) const {
    require(type_of(assign.target) == assign.value->type, "another type is assigned to",
            function_.variables[assign.target].name);
  }

  void check(const Perform& perform) const {
    const OpInfo& row = info(perform.op);
    require(row.effect > Effect::Read, "a statement performs", row.text);
    check_arity(perform.op, perform.operands.size());
    if (accesses_memory(perform.op)) check_access(perform.op, perform.operands, perform.unit, perform.site);
    if (row.effect == Effect::Atomic && perform.result) {
      require(type_of(*perform.result) == perform.operands.back()->type, "wrong result type in", row.text);
    }
    if (row.effect == Effect::Warp && !perform.operands.empty()) {
      require(perform.operands[0]->type == Scalar::UInt32, "no mask in", row.text);
    }
  }

  void check(const Call& call) const {
    require(call.callee != 0 && call.callee < module_.functions.size(), "unknown callee");
    const Function& callee = module_.functions[call.callee];
    require(std::equal(call.arguments.begin(), call.arguments.end(), callee.parameters.begin(), callee.parameters.end(),
                       [&](const Expr& value, VariableId id) { return value->type == callee.variables[id].type; }),
            "wrong arguments for", callee.name);
    require(std::equal(call.results.begin(), call.results.end(), callee.results.begin(), callee.results.end(),
                       [&](VariableId id, const Variable& result) { return type_of(id) == result.type; }),
            "wrong results from", callee.name);
  }

  void check(const If& branch) const { require(branch.condition->type == Scalar::Bool, "a condition is not a bool"); }
  void check(const While& loop) const { require(loop.condition->type == Scalar::Bool, "a condition is not a bool"); }

  void check(const For& loop) const {
    const Scalar type = type_of(loop.counter);
    require(is_integer(type) && loop.start->type == type && loop.stop->type == type && loop.step->type == type,
            "a loop's bounds have other types than its counter");
    require(!reads_memory(loop.stop) && !reads_memory(loop.step), "a loop's bounds read memory");
    std::vector<VariableId> fixed = {loop.counter};
    for (const Expr& bound : {loop.stop, loop.step}) {
      for_each_node(bound, [&](const Expr& node) {
        if (node->op != Op::Variable) return;
        require(node->id != loop.counter, "a loop's bounds read its counter");
        fixed.push_back(node->id);
      });
    }
    for_each_statement(loop.body, [&](const Statement& statement) {
      for_each_target(statement, [&](VariableId id) {
        require(std::find(fixed.begin(), fixed.end(), id) == fixed.end(), "a loop assigns its counter or bounds");
      });
    });
  }

  void check(const Return& exit) const {
    require(std::equal(exit.values.begin(), exit.values.end(), function_.results.begin(), function_.results.end(),
                       [](const Expr& value, const Variable& result) { return value->type == result.type; }),
            "wrong values are returned");
  }

  void check(const Scope& /*unused*/) const {}
  void check(Break /*unused*/) const {}
  void check(Continue /*unused*/) const {}

  const Module& module_;
  const Function& function_;
  Span span_;
};

}  // namespace

void verify(const Module& module) {
  for (const Function& function : module.functions) Verifier(module, function).check(function.body, false, false);
}

}  // namespace lanewise::ir
