// Statements other than loops.
#include <algorithm>

#include "frontend/python/arrays.h"
#include "frontend/python/conversion.h"
#include "frontend/python/function_lowering.h"
#include "frontend/python/operators.h"
#include "frontend/python/overlap.h"
#include "frontend/python/sequences.h"
#include "frontend/python/signatures.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

/// A docstring never runs, and the header of a `while` runs at each test.
bool runs_on_entry(const syntax::Statement& statement) {
  using Kind = syntax::Statement::Kind;
  return statement.kind != Kind::While &&
         (statement.kind != Kind::Evaluate || statement.values[0].kind != syntax::Expression::Kind::Constant);
}

bool is_only_a_value(const syntax::Expression& expression) {
  return expression.kind != syntax::Expression::Kind::Call && expression.kind != syntax::Expression::Kind::Walrus;
}

/// Null unless a value of `type` is or holds something to call.
const ValueType* function_in(const ValueType& type) {
  const auto* object = type.as<Object>();
  if (type.is<const Intrinsic*>() || type.as(Form::Method) || type.as(Form::Closure) || type.as(Form::Choice) ||
      (object && object->role == Object::Role::Function)) {
    return &type;
  }
  if (const auto* whole = type.as<Compound>()) {
    for (const ValueType& item : whole->items) {
      if (const ValueType* found = function_in(item)) return found;
    }
  }
  return nullptr;
}

}  // namespace

void FunctionLowering::lower(const std::vector<Statement>& block) {
  const Override depth(program_.depth, program_.depth + 1);
  for (const Statement& statement : block) {
    if (!is_reachable_) return;
    const Override span(builder_.statement_span, statement.span);
    const Override focus(builder_.focus, {statement.span});
    program_.spend(1, statement.span);
    if (runs_on_entry(statement)) builder_.mark(Op::Line);
    if (attempt([&] { lower(statement); })) continue;
    // Types that the statement would have replaced must not spread.
    for (const std::string& name : assigned_names(statement)) variables_.forget(name);
    is_reachable_ = statement.kind != Statement::Kind::Return && statement.kind != Statement::Kind::Raise;
  }
}

void FunctionLowering::lower(const Statement& statement) {
  using enum Statement::Kind;
  switch (statement.kind) {
    case Evaluate: {
      const Value value = evaluate(statement.values[0]);
      const ValueType* function = is_only_a_value(statement.values[0]) ? function_in(value.type) : nullptr;
      if (!function) return;
      builder_.fail(cat(describe(*function), " is named here but not called, so this does nothing"),
                    "call it, with parentheses");
    }
    case Assign: return lower_assignment(statement);
    case Update: return lower_update(statement);
    case Delete:
      for (const Expression& target : statement.targets) {
        if (target.kind != Expression::Kind::Name) builder_.fail("only variables can be deleted in a kernel");
        variables_.forget(target.text);
      }
      return;
    case If: return lower_if(statement);
    case While: return lower_while(statement);
    case For: return lower_for(statement);
    case Break:
      variables_.arrive(loop_->exit);
      builder_.emit(ir::Break{});
      is_reachable_ = false;
      return;
    case Continue:
      variables_.arrive(loop_->head);
      builder_.emit(ir::Continue{});
      is_reachable_ = false;
      return;
    case Return: return return_value(evaluate(statement.values[0]));
    case Assert:
      return builder_.when(negation(condition(statement.values[0])), [&] {
        raise(program_.host.exception_class("AssertionError"), std::span(statement.values).subspan(1));
      });
    case Raise: return lower_raise(statement.values[0]);
  }
}

void FunctionLowering::lower_assignment(const Statement& statement) {
  const Expression& source = statement.values[0];
  const bool defines = source.kind == Expression::Kind::Function && statement.targets[0].kind == Expression::Kind::Name;
  Value value = defines ? open_closure(source) : evaluate(source);
  if (statement.targets.size() > 1) value = builder_.share(std::move(value));
  const Builder::Held held = builder_.hold(std::move(value));
  for (const Expression& target : statement.targets) assign(target, held);
}

void FunctionLowering::assign(const Expression& target, Builder::Held value) {
  using enum Expression::Kind;
  const Override focus(builder_.focus, focus_on(target));
  if (target.kind == Name)
    return assign_name(target.text, reopen(builder_.release(std::move(value))), !mixed_items_.empty());
  if (target.kind == Tuple) return assign_items(target, std::move(value));
  if (target.kind == Unsupported) evaluate(target);

  const std::vector<Value> place = values_of(target.operands);
  const Value owner = plain(builder_, place[0]);
  const Value source = builder_.release(std::move(value));
  if (target.kind == Attribute) return assign_attribute(owner, target.text, source);
  assign_subscript(builder_, owner, place[1], source);
}

const Type* FunctionLowering::declared_type(const std::string& name) const {
  const Definition& definition = builder_.definition;
  const auto found = definition.locals.find(name);
  return found != definition.locals.end() && &syntax_ == &definition.syntax ? &found->second : nullptr;
}

void FunctionLowering::assign_name(const std::string& name, const Value& value, bool repeats) {
  const Type* declared = declared_type(name);
  if (!declared) return variables_.assign(name, value, repeats);
  const std::optional<ValueType> type = declared_as(value.type, value_type(*declared));
  if (!type) {
    builder_.fail(
        cat('\'', name, "' is declared as ", to_string(*declared), " in locals, but this is ", describe(value.type)));
  }
  variables_.assign(name, convert(builder_, value, *type), repeats);
}

void FunctionLowering::assign_items(const Expression& targets, Builder::Held value) {
  const std::vector<Expression>& operands = targets.operands;
  const auto is_starred = [](const Expression& target) { return target.kind == Expression::Kind::Starred; };
  const auto star = std::find_if(operands.begin(), operands.end(), is_starred);
  const Value sequence = plain(builder_, builder_.release(std::move(value)));
  std::vector<Value> items =
      unpack(builder_, sequence, star == operands.end() ? std::optional(operands.size()) : std::nullopt);
  if (star != operands.end()) {
    if (items.size() + 1 < operands.size()) {
      builder_.fail(
          cat("cannot unpack ", counted(items.size(), "value"), " into ", operands.size() - 1, " or more targets"));
    }
    const auto first = items.begin() + (star - operands.begin()), last = items.end() - (operands.end() - star - 1);
    Value rest = tuple({first, last});
    items.insert(items.erase(first, last), std::move(rest));
  }
  const size_t position = builder_.hold({}).position;
  for (size_t k = 0; k < items.size(); ++k) {
    assign(is_starred(operands[k]) ? operands[k].operands[0] : operands[k], {std::move(items[k]), position});
  }
}

void FunctionLowering::assign_attribute(const Value& owner, const std::string& name, const Value& value) {
  if (!owner.type.is<RecordType>() && !(owner.type.is<ArrayType>() && field_view(view_of(owner), name))) {
    builder_.fail(cat("cannot assign to an attribute of ", describe(owner.type)),
                  "only the fields of records can change");
  }
  assign_subscript(builder_, owner, {Text{name}}, value);
}

void FunctionLowering::lower_update(const Statement& statement) {
  using enum Expression::Kind;
  const Expression& target = statement.targets[0];
  const Override focus(builder_.focus, focus_on(target));
  if (target.kind == Unsupported) evaluate(target);
  std::vector<Value> values = values_of(target.operands);
  for (Value& value : values) value = builder_.steady(std::move(value));
  if (!values.empty()) values[0] = plain(builder_, values[0]);
  values.push_back(target.kind == Name        ? lookup(target.text)
                   : target.kind == Attribute ? attribute(values[0], target.text)
                                              : subscript(builder_, values[0], values[1]));
  Builder::Held held = builder_.hold(tuple(std::move(values)));
  const Value operand = evaluate(statement.values[0]);
  values = items_of(builder_.release(std::move(held)));

  const auto update = [&](const std::vector<Value>& operands) {
    const Override whole(builder_.focus.span, statement.span);
    return binary(builder_, statement.op, operands[0], operands[1]);
  };
  if (values.back().type.is<ArrayType>())
    return map_elements(builder_, values.back(), {values.back(), operand}, update);
  const Value result = update({values.back(), operand});
  if (target.kind == Name) return assign_name(target.text, result, true);
  if (target.kind == Attribute) return assign_attribute(values[0], target.text, result);
  assign_subscript(builder_, values[0], values[1], result);
}

Variables::Path FunctionLowering::follow(const Action& action) {
  const Override bindings(variables_.bindings, variables_.bindings);
  const Override reachable(is_reachable_, true);
  ir::Block block = builder_.collect(action);
  return {std::move(block), std::move(variables_.bindings), is_reachable_};
}

void FunctionLowering::lower_if(const Statement& statement) {
  const Expr test = branch_condition(statement.values[0]);
  if (const auto known = ir::integer_value(test)) return lower(*known != 0 ? statement.body : statement.otherwise);
  Variables::Path taken = follow([&] { lower(statement.body); });
  Variables::Path other = follow([&] { lower(statement.otherwise); });
  variables_.join(taken, other, &names_.flow(statement).live_after);
  is_reachable_ = taken.is_reachable || other.is_reachable;
  builder_.emit(ir::If{test, std::move(taken.block), std::move(other.block)});
}

void FunctionLowering::lower_raise(const Expression& exception) {
  const bool is_call = exception.kind == Expression::Kind::Call;
  const Value raised = evaluate(is_call ? exception.operands[0] : exception);
  const auto* object = raised.type.as<Object>();
  if (!object || object->role != Object::Role::ExceptionClass) {
    builder_.fail(cat("expected an exception class, got ", describe(raised.type)),
                  "write raise ValueError(\"message\")");
  }
  raise(*object, is_call ? std::span(exception.operands).subspan(1) : std::span<const Expression>());
  is_reachable_ = false;
}

void FunctionLowering::raise(const Object& exception_class, std::span<const Expression> arguments) {
  std::vector<Value> values = values_of(arguments);
  for (Value& value : values) value = constant(std::move(value), "an exception's argument");
  builder_.raise(exception_class, values);
}

}  // namespace lanewise::frontend
