// Expressions other than names and calls.
#include <algorithm>

#include "frontend/python/conversion.h"
#include "frontend/python/encodings/encoded.h"
#include "frontend/python/function_lowering.h"
#include "frontend/python/intrinsics/table.h"
#include "frontend/python/operators.h"
#include "frontend/python/sequences.h"
#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

using syntax::Expression;

/// Copying this many items of a tuple takes about as long as typing an expression.
constexpr size_t kItemsInStep = 4;

/// What reports call the array that `expression` gives or indexes.
std::string subject_of(const Expression& expression) {
  using enum Expression::Kind;
  switch (expression.kind) {
    case Name: return expression.text;
    case Subscript: return subject_of(expression.operands[0]);
    case Attribute: return cat(subject_of(expression.operands[0]), '.', expression.text);
    case Call: return subject_of(expression.operands[expression.operands.size() > 1 ? 1 : 0]);
    default: return {};
  }
}

/// What prints as `repr(value)` or `ascii(value)` would. A number's two forms are the same.
Value represented(Builder& builder, const Value& value, const std::string& function) {
  if (const auto* text = value.type.as<Text>()) return joined_text(builder.program.host.quoted(function, text->text));
  if (value.type.as(Form::Member) || value.type.as(Form::Format))
    builder.fail(cat("a kernel cannot give the ", function, "() of ", describe(value.type)),
                 "leave the conversion out");
  if (!value.type.as(Form::Tuple)) return value;
  std::vector<Value> items = items_of(value);
  for (Value& item : items) item = represented(builder, item, function);
  return tuple(std::move(items));
}

}  // namespace

Builder::Focus FunctionLowering::focus_on(const Expression& expression) const {
  return {expression.span, subject_of(expression)};
}

Value FunctionLowering::evaluate(const Expression& expression) {
  const Override focus(builder_.focus, focus_on(expression));
  const Override depth(program_.depth, program_.depth + 1);
  if (program_.depth > kMaxNestingThroughCalls) {
    throw LimitReached({cat("expressions, blocks and calls nest more than ", kMaxNestingThroughCalls, " deep"),
                        expression.span,
                        {},
                        "compute a part of it in a variable first"});
  }
  try {
    Value value = evaluate_focused(expression);
    program_.spend(1 + static_cast<int64_t>(count_items(value.type) / kItemsInStep), expression.span);
    return value;
  } catch (const Error& error) {
    builder_.fail(error.what());
  }
}

Value FunctionLowering::evaluate_focused(const Expression& expression) {
  using enum Expression::Kind;
  const std::vector<Expression>& operands = expression.operands;
  switch (expression.kind) {
    case Constant: return expression.constant;
    case Name: return lookup(expression.text);
    case Attribute: return attribute(evaluate(operands[0]), expression.text);
    case Subscript: return evaluate_subscript(expression);
    case Slice: return compound(Form::Slice, values_of(operands));
    case Tuple: return checked_tuple(builder_, values_of(operands));
    case Call: return evaluate_call(expression);
    case Starred:
    case Keyword: return evaluate(operands[0]);
    case Unary:
      if (expression.operators[0] == syntax::Operator::Not) return number(negation(condition(operands[0])));
      return unary(builder_, expression.operators[0], evaluate(operands[0]));
    case Binary: {
      const Override chain(open_operators_, open_operators_ + 1);
      const std::vector<Argument> values = evaluate_all(operands);
      const syntax::Operator op = expression.operators[0];
      Value result = built_in_or_overload(cat("operator.", function_name(op)), values,
                                          [&] { return binary(builder_, op, values[0].value, values[1].value); });
      return open_operators_ % kMaxChainLength == 0 ? builder_.steady(std::move(result)) : result;
    }
    case Compare: return evaluate_comparison(expression, 0, evaluate(operands[0]));
    case And:
    case Or: return evaluate_logical(expression.kind == And, operands, false);
    case Conditional:
      return choose(
          branch_condition(operands[0]), [&] { return evaluate(operands[1]); }, [&] { return evaluate(operands[2]); });
    case Walrus: assign(operands[0], builder_.hold(evaluate(operands[1]))); return lookup(operands[0].text);
    case Format: return evaluate_format(expression);
    case Represent: return represented(builder_, evaluate(operands[0]), expression.text);
    case Function: return close(open_closure(expression));
    case Unsupported: break;
  }
  const size_t end = expression.text.find('\n');
  builder_.fail(expression.text.substr(0, end), end == std::string::npos ? "" : expression.text.substr(end + 1));
}

std::vector<Argument> FunctionLowering::evaluate_all(std::span<const Expression> expressions) {
  std::vector<Argument> arguments;
  std::vector<size_t> positions;
  for (const Expression& expression : expressions) {
    Value value = evaluate(expression);
    if (expression.kind == Expression::Kind::Starred) {
      for (Value& item : unpack(builder_, plain(builder_, std::move(value))))
        arguments.push_back({std::move(item), expression.span});
    } else {
      arguments.push_back(
          {std::move(value), expression.span, expression.kind == Expression::Kind::Keyword ? expression.text : ""});
    }
    positions.resize(arguments.size(), builder_.hold({}).position);
  }
  for (size_t k = arguments.size(); k-- > 0;)
    arguments[k].value = builder_.release({std::move(arguments[k].value), positions[k]});
  return arguments;
}

std::vector<Value> FunctionLowering::values_of(std::span<const Expression> expressions) {
  std::vector<Value> values;
  for (Argument& argument : evaluate_all(expressions)) values.push_back(std::move(argument.value));
  return values;
}

Expr FunctionLowering::condition(const Expression& expression) {
  const Override focus(builder_.focus, focus_on(expression));
  const bool is_and = expression.kind == Expression::Kind::And;
  if (is_and || expression.kind == Expression::Kind::Or)
    return evaluate_logical(is_and, expression.operands, true).real();
  const Value value = evaluate(expression);
  // A variable or a setting may hold a function or None, but nobody asks whether `cuda.activemask` exists.
  if (const auto* intrinsic = value.type.as<const Intrinsic*>(); intrinsic &&
                                                                 expression.kind == Expression::Kind::Attribute &&
                                                                 (*intrinsic)->name.ends_with('.' + expression.text)) {
    builder_.fail(cat(describe(value.type), " is named here but not called, so this is always true"),
                  "call it, with parentheses");
  }
  return builder_.folded(truth(builder_, value));
}

Expr FunctionLowering::branch_condition(const Expression& expression) {
  Expr test;
  return attempt([&] { test = condition(expression); }) ? test : builder_.variables(Scalar::Bool).real();
}

Value FunctionLowering::choose(const Expr& test, const std::function<Value()>& if_true,
                               const std::function<Value()>& if_false) {
  if (const auto known = ir::integer_value(test)) return *known != 0 ? if_true() : if_false();
  std::optional<Value> a, b;
  Variables::Path taken = follow([&] { attempt([&] { a = if_true(); }); });
  Variables::Path other = follow([&] { attempt([&] { b = if_false(); }); });
  if (!a && !b) throw Failure(*failure_);
  if (!a || !b) return a ? *a : *b;  // The function has failed; only the type matters now.

  const bool are_two_strings = a->type.is<Text>() && b->type.is<Text>() && a->type != b->type;
  const std::optional<ValueType> type = (are_two_strings ? unify_encoded : unify)(a->type, b->type);
  if (!type) {
    builder_.fail(cat("this is ", describe(a->type), " or ", describe(b->type), ", depending on a condition"),
                  "both alternatives must be the same kind of value; an if statement can use each on its own");
  }
  const bool may_lose_bits = join_as_float(a->type, b->type);
  if (taken.block.empty() && other.block.empty() && same(taken.bindings, other.bindings)) {
    const Value chosen = select_value(builder_, test, convert(builder_, *a, *type), convert(builder_, *b, *type));
    return may_lose_bits ? as_joined_integer(builder_, chosen) : chosen;
  }
  Value result = builder_.variables(*type);
  if (may_lose_bits) builder_.function.variables[result.real()->id].joins_integers = true;
  for (const auto& [path, value] : {std::pair(&taken, &*a), std::pair(&other, &*b)}) {
    const ir::Block moves =
        builder_.collect([&, value = value] { builder_.assign(result, convert(builder_, *value, *type)); });
    path->block.insert(path->block.end(), moves.begin(), moves.end());
  }
  variables_.join(taken, other, nullptr);
  builder_.emit(ir::If{test, std::move(taken.block), std::move(other.block)});
  return result;
}

Value FunctionLowering::evaluate_logical(bool is_and, std::span<const Expression> operands, bool as_condition) {
  const auto operand = [&](size_t k) { return as_condition ? number(condition(operands[k])) : evaluate(operands[k]); };
  Value left = operand(0);
  for (size_t k = 1; k < operands.size(); ++k) {
    const bool is_bool = left.type == ValueType(Scalar::Bool);
    if (!is_bool || k % kMaxChainLength == 0) left = builder_.share(std::move(left));
    const Expr test = builder_.folded(truth(builder_, left));
    // Where `x or y` gives `x`, that is not None.
    const Value decided = is_bool                                   ? number(ir::boolean(!is_and))
                          : !is_and && left.type.as(Form::Optional) ? items_of(left)[1]
                                                                    : left;
    const std::function<Value()> stop = [&] { return Value(decided); }, go_on = [&] { return operand(k); };
    left = is_and ? choose(test, go_on, stop) : choose(test, stop, go_on);
  }
  return left;
}

Value FunctionLowering::evaluate_comparison(const Expression& chain, size_t link, Value left) {
  const Override depth(program_.depth, program_.depth + 1);
  const bool is_last = link + 1 == chain.operators.size();
  Builder::Held held = builder_.hold(std::move(left));
  Value right = evaluate(chain.operands[link + 1]);
  if (!is_last) right = builder_.steady(std::move(right));
  const Expr test = compare(builder_, chain.operators[link], builder_.release(std::move(held)), right);
  if (is_last) return number(test);
  return choose(
      builder_.folded(test), [&] { return evaluate_comparison(chain, link + 1, right); },
      [] { return number(ir::boolean(false)); });
}

Value FunctionLowering::evaluate_subscript(const Expression& expression) {
  if (std::optional<Value> item = captured_item(expression.operands[0], expression.operands[1]))
    return std::move(*item);
  const std::vector<Value> values = values_of(expression.operands);
  const auto* object = values[0].type.as<Object>();
  if (!object || object->role == Object::Role::Function)
    return subscript(builder_, plain(builder_, values[0]), values[1]);
  return capture(program_.host.item(*object, constant(values[1], cat("a key of ", object->description))),
                 builder_.focus.subject);
}

Value FunctionLowering::evaluate_format(const Expression& expression) {
  std::vector<Value> pieces = values_of(expression.operands);
  if (!std::all_of(pieces.begin(), pieces.end(), [](const Value& piece) { return piece.type.is<Text>(); })) {
    return compound(Form::Format, std::move(pieces));
  }
  return joined_text(join(pieces, "", [](const Value& piece) { return piece.type.as<Text>()->text; }));
}

}  // namespace lanewise::frontend
