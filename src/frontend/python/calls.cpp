// Calls, and the choice of the callee's specialisation.
#include <algorithm>

#include "frontend/python/advice.h"
#include "frontend/python/conversion.h"
#include "frontend/python/function_lowering.h"
#include "frontend/python/intrinsics/table.h"
#include "frontend/python/signatures.h"
#include "frontend/python/sycl/work_items.h"
#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

/// For each value, its parts if they are all constants. Empty if no value is constant.
std::vector<std::vector<Expr>> literals_among(const Builder& builder, const std::vector<Value>& values) {
  std::vector<std::vector<Expr>> literals;
  bool any = false;
  for (const Value& value : values) {
    std::vector<Expr>& parts = literals.emplace_back(value.parts);
    for (Expr& part : parts) part = builder.folded(part);
    if (std::any_of(parts.begin(), parts.end(), [](const Expr& part) { return part->op != Op::Constant; }))
      parts.clear();
    any |= !parts.empty();
  }
  if (!any) literals.clear();
  return literals;
}

[[noreturn]] void fail_in_callee(const Builder& builder, Failure failure) {
  failure.diagnostic.callers.push_back(builder.focus.span);
  throw Failure(std::move(failure));
}

const Definition& definition_for_call(const Builder& builder, const Object& function) {
  try {
    return builder.program.host.definition(function);
  } catch (const Failure& failure) {
    fail_in_callee(builder, failure);
  }
}

}  // namespace

Value FunctionLowering::evaluate_call(const Expression& call) {
  std::vector<Argument> arguments = evaluate_all(call.operands);
  Value callee = plain(builder_, arguments[0].value);
  if (callee.type.as(Form::Method)) {
    std::vector<Value> items = items_of(callee);
    arguments[0].value = std::move(items[1]);
    if (!call.operands[0].operands.empty()) builder_.focus.subject = focus_on(call.operands[0].operands[0]).subject;
    if (items[0].type.is<Object>()) return call_overload(items[0].type, std::move(arguments));
    return invoke(builder_, **items[0].type.as<const Intrinsic*>(), std::move(arguments));
  }
  if (callee.type.is<DType>()) return invoke(builder_, *find_intrinsic("dtype.__call__"), std::move(arguments));
  arguments.erase(arguments.begin());
  if (!callee.type.as(Form::Choice)) return call_value(call, callee, std::move(arguments));
  for (Argument& argument : arguments) argument.value = builder_.share(std::move(argument.value));
  return call_chosen(call, builder_.share(callee), 0, alternatives_of(callee.type).size(), arguments);
}

Value FunctionLowering::call_chosen(const Expression& call, const Value& choice, size_t first, size_t count,
                                    const std::vector<Argument>& arguments) {
  if (count == 1) return call_value(call, {choice.type.as<Compound>()->items[1 + first]}, arguments);
  const size_t half = count / 2;
  return choose(
      builder_.folded(lt(choice.parts[0], ir::constant(Scalar::Int32, first + half))),
      [&] { return call_chosen(call, choice, first, half, arguments); },
      [&] { return call_chosen(call, choice, first + half, count - half, arguments); });
}

Value FunctionLowering::call_value(const Expression& call, const Value& callee, std::vector<Argument> arguments) {
  // A group's `leader` is a property in numba-dpex and a method in SYCL.
  if (call.operands[0].text == "leader" && callee.type == ValueType(Scalar::Bool) && arguments.empty()) return callee;
  if (callee.type == ValueType(find_intrinsic("builtins.getattr")) && arguments.size() == 2) {
    if (const auto* name = arguments[1].value.type.as<Text>()) return attribute(arguments[0].value, name->text);
  }
  if (const auto* intrinsic = callee.type.as<const Intrinsic*>())
    return built_in_or_overload((*intrinsic)->name, arguments,
                                [&] { return invoke(builder_, **intrinsic, arguments); });
  if (callee.type.as(Form::Closure)) return call_closure(close(callee), std::move(arguments));
  const auto* object = callee.type.as<Object>();
  if (object && program_.host.is_overloaded(*object)) return call_overload(*object, std::move(arguments));
  if (object && object->role == Object::Role::Function) return call_function(*object, std::move(arguments));
  if (object && object->role == Object::Role::TupleClass) return construct_tuple(*object, std::move(arguments));
  if (const auto bound = object ? program_.host.bound_intrinsic(*object) : std::nullopt) {
    arguments.insert(arguments.begin(), {bound->second, call.operands[0].span});
    return invoke(builder_, *bound->first, std::move(arguments));
  }
  if (const auto* linked =
          object ? program_.host.linked_function(*object, program_.module.options.debuggable) : nullptr)
    return call_linked(*linked, arguments);
  builder_.focus.span = call.operands[0].span;
  builder_.fail(cat(describe(callee.type), " cannot be called in a kernel"), advice_for_call(callee.type));
}

std::vector<Value> FunctionLowering::bind(const std::string& name, std::span<const syntax::Parameter> parameters,
                                          std::vector<Argument> arguments, const Object& defaults) {
  std::vector<Value> values;
  for (std::optional<Argument>& argument : match_arguments(builder_, name, parameters, std::move(arguments))) {
    const std::string& parameter = parameters[values.size()].name;
    values.push_back(argument ? std::move(argument->value)
                              : capture(program_.host.default_value(defaults, parameter), parameter));
  }
  return values;
}

Value FunctionLowering::call_function(const Object& function, std::vector<Argument> arguments) {
  const Definition& definition = definition_for_call(builder_, function);
  const syntax::Function& syntax = definition.syntax;
  std::vector<Value> values = bind(syntax.name, syntax.parameters, std::move(arguments), function);
  Specialization wanted{{&syntax, function}, {}, {}};
  if (!definition.signatures.empty()) wanted.declared_result = apply_signature(builder_, definition, values);
  return emit_call(std::move(wanted), values);
}

Value FunctionLowering::call_overload(const ValueType& callee, std::vector<Argument> arguments) {
  std::vector<Argument> known = arguments;
  for (Argument& argument : known) {
    for (Expr& part : argument.value.parts) part = builder_.folded(part);
  }
  std::optional<Object> function;
  try {
    function = program_.host.overload(callee, known);
  } catch (const Error&) {
    self_.wants_literals = true;
    throw;
  }
  return call_function(*function, std::move(arguments));
}

Value FunctionLowering::built_in_or_overload(std::string_view name, const std::vector<Argument>& arguments,
                                             const std::function<Value()>& built_in) {
  try {
    return built_in();
  } catch (const Failure&) {
    const Intrinsic* intrinsic = find_intrinsic(name);
    if (!intrinsic || !program_.host.is_overloaded(intrinsic)) throw;
    return call_overload(intrinsic, arguments);
  }
}

Value FunctionLowering::call_closure(const Value& closure, std::vector<Argument> arguments) {
  const std::vector<Value> items = items_of(closure);
  Specialization wanted{*items[0].type.as<Code>(), items[2].type.as<Compound>()->names, {}};
  const syntax::Function& syntax = *wanted.code.syntax;
  const std::vector<Value> defaults = items_of(items[1]);
  auto next_default = defaults.begin();
  std::vector<Value> values;
  for (std::optional<Argument>& argument :
       match_arguments(builder_, syntax.name, syntax.parameters, std::move(arguments))) {
    const bool has_default = syntax.parameters[values.size()].has_default;
    values.push_back(argument ? argument->value : *next_default);
    if (has_default) ++next_default;
  }
  for (Value& enclosed : items_of(items[2])) values.push_back(std::move(enclosed));
  return emit_call(std::move(wanted), values);
}

Value FunctionLowering::construct_tuple(const Object& tuple_class, std::vector<Argument> arguments) {
  const std::vector<syntax::Parameter> fields = program_.host.fields(tuple_class);
  std::vector<std::string> names(fields.size());
  std::transform(fields.begin(), fields.end(), names.begin(),
                 [](const syntax::Parameter& field) { return field.name; });
  return tuple(bind(tuple_class.name, fields, std::move(arguments), tuple_class), std::move(names));
}

// `wanted.names` arrives with the enclosed variables only.
Value FunctionLowering::emit_call(Specialization wanted, const std::vector<Value>& values) {
  const std::vector<syntax::Parameter>& parameters = wanted.code.syntax->parameters;
  for (auto parameter = parameters.rbegin(); parameter != parameters.rend(); ++parameter) {
    wanted.names.insert(wanted.names.begin(), parameter->name);
  }
  for (const Value& value : values) wanted.types.push_back(value.type);
  const Specialization* callee = &program_.specialize(wanted, builder_.focus.span);
  if (callee->failure && callee->wants_literals) {
    wanted.literals = literals_among(builder_, values);
    callee = &program_.specialize(wanted, builder_.focus.span);
    self_.wants_literals |= callee->failure.has_value();
  }
  if (callee->failure) fail_in_callee(builder_, *callee->failure);
  if (!callee->result) {
    throw Failure({cat("cannot tell what this recursive call of '", wanted.code.syntax->name, "' returns"),
                   builder_.focus.span,
                   {},
                   "give it a path that returns without recursion, or a signature"},
                  true);
  }

  ir::Call call{callee->id, {}, {}};
  if (takes_hidden_numbers(*callee)) call.arguments = hidden_numbers(builder_);
  const auto pass = [&](const Value& value) {
    const std::vector<Part> parts = layout(value.type);
    for (size_t k = 0; k < parts.size(); ++k) {
      if (!parts[k].constant) call.arguments.push_back(value.parts[k]);
    }
  };
  for (size_t k = 0; k < values.size(); ++k) {
    if (callee->literals.empty() || callee->literals[k].empty()) pass(values[k]);
  }
  for (const Object& array : std::vector(callee->captured_arrays)) pass(captured_device_array(array));
  builder_.local_arrays.lend_to(*callee, call);
  Value result = builder_.variables(*callee->result);
  for (const Expr& part : result.parts) {
    if (part->op == Op::Variable) call.results.push_back(part->id);
  }
  builder_.emit(std::move(call));
  return result;
}

}  // namespace lanewise::frontend
