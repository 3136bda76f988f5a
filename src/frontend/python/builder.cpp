#include "frontend/python/builder.h"

#include <algorithm>
#include <unordered_set>

#include "ir/blocks.h"
#include "ir/walk.h"

namespace lanewise::frontend {
namespace {

/// An expression of more nodes than this is not worth computing twice.
constexpr int kMaxRepeatedNodes = 16;

bool is_trivial(const Expr& value) {
  return value->operands.empty() || (value->op == Op::Convert && value->operands[0]->operands.empty());
}

}  // namespace

bool touches_memory(const Program& program, std::span<const ir::Statement> statements) {
  bool touches = false;
  ir::for_each_statement(statements, [&](const ir::Statement& statement) {
    if (const auto* perform = statement.as<ir::Perform>()) touches |= ir::effect_of(perform->op) != ir::Effect::Report;
    if (const auto* call = statement.as<ir::Call>()) touches |= program.specialization(call->callee).touches_memory;
  });
  return touches;
}

void Builder::fail(std::string message, std::string help) const {
  throw Failure({std::move(message), focus.span, {}, std::move(help)});
}

void Builder::append(ir::Block block) { std::move(block.begin(), block.end(), std::back_inserter(*block_)); }

ir::Block Builder::collect(const std::function<void()>& fill) {
  ir::Block block;
  {
    const Override current(block_, &block);
    fill();
  }
  return block;
}

void Builder::when(const Expr& condition, const std::function<void()>& body) {
  if (ir::is_constant(condition, 1)) return body();
  if (!ir::is_constant(condition, 0)) emit(ir::If{condition, collect(body)});
}

void Builder::repeat(const Expr& count, const std::function<void(const Expr&)>& body) {
  const Expr stop = steady(count);
  const Expr index = variables(Scalar::Int64).real();
  emit(ir::For{index->id, ir::int64(0), stop, ir::int64(1), collect([&] { body(index); })});
}

void Builder::perform(Op op, std::vector<Expr> operands, int unit) {
  emit(ir::Perform{op, std::move(operands), std::nullopt, site(), static_cast<uint8_t>(unit)});
}

Expr Builder::perform(Scalar result, Op op, std::vector<Expr> operands, int unit) {
  const Expr variable = variables(result).real();
  emit(ir::Perform{op, std::move(operands), variable->id, site(), static_cast<uint8_t>(unit)});
  return variable;
}

void Builder::raise(const Object& exception_class, std::span<const Value> arguments) {
  auto [exception, name] = program.host.exception(exception_class, arguments);
  ir::Site where{focus.span, std::move(name), {}, exception};
  if (const auto* message = arguments.empty() ? nullptr : arguments[0].type.as<Text>()) where.pieces = {message->text};
  emit(ir::Perform{Op::Raise, {}, std::nullopt, program.site(std::move(where))});
}

void Builder::raise_if(const Expr& condition, const std::string& exception_class, const std::string& message) {
  const Value argument{Text{message}};
  when(condition, [&] { raise(program.host.exception_class(exception_class), {&argument, 1}); });
}

void Builder::check_division(const Expr& by_zero, const std::string& message) {
  if (checks_division()) raise_if(by_zero, "ZeroDivisionError", message);
}

Value Builder::variables(const ValueType& type, std::vector<Part> parts) {
  Value value{type};
  for (Part& part : parts) {
    value.parts.push_back(part.constant ? part.constant
                                        : function.read(function.add_variable(std::move(part.variable))));
  }
  return value;
}

void Builder::assign(const Value& variables, const Value& value) {
  std::vector<std::pair<Expr, Expr>> moves;
  std::unordered_set<ir::VariableId> overwritten;
  for (size_t k = 0; k < variables.parts.size(); ++k) {
    const Expr& target = variables.parts[k];
    const Expr& source = value.parts[k];
    if (target->op != Op::Variable || ir::equal(target, source)) continue;
    moves.emplace_back(target, ir::reads_any(source, overwritten) ? save(source) : source);
    overwritten.insert(target->id);
  }
  for (auto& [target, source] : moves) assign(target, std::move(source));
}

Expr Builder::save(const Expr& value) {
  ir::Variable temporary{{}, value->type};
  if (value->op == Op::Variable) {
    temporary = function.variables[value->id];
    temporary.name.clear();
  }
  const Expr variable = function.read(function.add_variable(std::move(temporary)));
  assign(variable, value);
  if (const Expr constant = folded(value); constant->op == Op::Constant) know(variable, constant);
  return variable;
}

Expr Builder::share(const Expr& value) { return is_trivial(value) ? value : save(value); }

Value Builder::share(Value value) {
  for (Expr& part : value.parts) part = share(part);
  return value;
}

Expr Builder::steady(const Expr& value) {
  int nodes = 0;
  ir::for_each_node(value, [&](const Expr&) { ++nodes; });
  return nodes > kMaxRepeatedNodes || ir::reads_memory(value) ? save(value) : value;
}

Value Builder::steady(Value value) {
  for (Expr& part : value.parts) part = steady(part);
  return value;
}

Value Builder::release(Held held) {
  const auto since = std::span<const ir::Statement>(*block_).subspan(held.position);
  if (since.empty() || held.value.parts.empty()) return std::move(held.value);
  const bool memory_changed = touches_memory(program, since);
  std::unordered_set<ir::VariableId> assigned;
  ir::for_each_statement(since, [&](const ir::Statement& statement) {
    ir::for_each_target(statement, [&](ir::VariableId target) { assigned.insert(target); });
  });
  ir::Block saves = collect([&] {
    for (Expr& part : held.value.parts) {
      if ((memory_changed && ir::reads_memory(part)) || ir::reads_any(part, assigned)) part = save(part);
    }
  });
  block_->insert(block_->begin() + static_cast<ptrdiff_t>(held.position), saves.begin(), saves.end());
  return std::move(held.value);
}

Expr Builder::folded(const Expr& value) const {
  if (known_.empty() || value->op == Op::Constant) return value;
  const Expr result = ir::rewrite_nodes(value, [&](const Expr& node) {
    const auto found = node->op == Op::Variable ? known_.find(node->id) : known_.end();
    return found == known_.end() ? node : found->second;
  });
  return result->op == Op::Constant ? result : value;
}

ir::Interval Builder::range_of(const Expr& value) const {
  return ir::rewrite_nodes(value,
                           [&](const Expr& node) {
                             const auto found = node->op == Op::Variable ? ranges_.find(node->id) : ranges_.end();
                             return found == ranges_.end() ? node : ir::with_range(node, found->second);
                           })
      ->range;
}

std::optional<ir::Wide> Builder::required_integer(const Expr& value) {
  const std::optional<ir::Wide> result = integer(value);
  if (!result) owner.wants_literals = true;
  return result;
}

}  // namespace lanewise::frontend
