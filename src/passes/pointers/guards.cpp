#include "passes/pointers/guards.h"

#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

class Guarder {
 public:
  Guarder(Function& function, std::function<bool(const Access&)> is_chosen, Guard guard)
      : function_(function), is_chosen_(std::move(is_chosen)), guard_(std::move(guard)) {}

  void run() {
    rewrite_statements(function_.body, [&](Statement statement, Block& out) {
      span_ = statement.span;
      if (auto* loop = statement.as<While>(); loop && has_chosen(loop->condition)) {
        Block body;
        const Expr goes_on = expand(std::exchange(loop->condition, boolean(true)), body);
        body.push_back({If{make(Op::Not, {goes_on}), {{Break{}, span_}}, {}}, span_});
        append(body, std::move(loop->body));
        loop->body = std::move(body);
      }
      const std::optional<Access> write = access_of(statement);
      const bool is_chosen = write && is_chosen_(*write);
      for_each_operand(statement, [&](Expr& operand) { operand = expand(operand, out); });
      if (is_chosen) guard(*write, statement.as<Perform>()->operands, out);
      out.push_back(std::move(statement));
    });
  }

 private:
  bool has_chosen(const Expr& value) const {
    return any_node(value, [&](const Expr& node) { return node->op == Op::Load && is_chosen_(Access(*node)); });
  }

  void guard(const Access& access, std::vector<Expr>& operands, Block& out) {
    const VariableId offset = function_.add_variable({"", Scalar::Int64});
    out.push_back({Assign{offset, std::exchange(operands[1], function_.read(offset))}, span_});
    guard_(access, operands[0], operands[1], out);
  }

  Expr expand(const Expr& value, Block& out) {
    if (!has_chosen(value)) return value;
    std::vector<Expr> operands = value->operands;
    if (!is_lazy(value->op)) {
      for (Expr& operand : operands) operand = expand(operand, out);
      if (value->op == Op::Load && is_chosen_(Access(*value))) guard(Access(*value), operands, out);
      return with_operands(value, std::move(operands));
    }
    if (value->op == Op::AndThen) operands.push_back(boolean(false));
    if (value->op == Op::OrElse) operands.insert(operands.begin() + 1, boolean(true));
    const VariableId result = function_.add_variable({"", value->type});
    const auto arm = [&](const Expr& operand) {
      Block block;
      Expr expanded = expand(operand, block);
      block.push_back({Assign{result, std::move(expanded)}, span_});
      return block;
    };
    Expr condition = expand(operands[0], out);
    out.push_back({If{std::move(condition), arm(operands[1]), arm(operands[2])}, span_});
    return function_.read(result);
  }

  Function& function_;
  std::function<bool(const Access&)> is_chosen_;
  Guard guard_;
  Span span_;
};

}  // namespace

Statement raise_if(Module& module, Expr condition, Site at, DeviceFault fault, std::string message) {
  const auto id = static_cast<SiteId>(module.sites.size());
  const Span span = at.span;
  module.sites.push_back({span, "error", {std::move(message)}, static_cast<uint32_t>(fault), at.caller});
  return {If{std::move(condition), {{Perform{.op = Op::Raise, .site = id}, span}}, {}}, span};
}

void guard_accesses(Function& function, std::function<bool(const Access&)> is_chosen, Guard guard) {
  Guarder(function, std::move(is_chosen), std::move(guard)).run();
}

}  // namespace lanewise::passes
