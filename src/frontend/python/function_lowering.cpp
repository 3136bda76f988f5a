#include "frontend/python/function_lowering.h"

#include <algorithm>

#include "frontend/python/conversion.h"
#include "frontend/python/signatures.h"
#include "frontend/python/sycl/work_items.h"
#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::frontend {

FunctionLowering::FunctionLowering(Program& program, Specialization& function, LoopTypes& loop_types)
    : program_(program),
      self_(function),
      syntax_(*function.code.syntax),
      names_(program.names(syntax_)),
      loop_types_(loop_types),
      builder_(program, function),
      variables_(builder_, names_, function.joined_integers) {}

ir::Function FunctionLowering::run() {
  ir::Function& function = builder_.function;
  function.name = syntax_.name;
  function.docstring = syntax_.docstring;
  function.span = builder_.statement_span = builder_.focus.span = syntax_.span;
  function.fastmath = builder_.definition.fastmath;
  function.always_inline = builder_.definition.always_inline;

  const auto receive_all = [&] {
    self_.id == 0 ? receive_kernel_arguments() : receive_parameters();
    convert_declared_parameters();
  };
  if (attempt(receive_all)) {
    receive_captured_arrays();
    lower(syntax_.body);
  }
  if (is_reachable_) {
    if (!syntax_.body.empty()) builder_.statement_span = syntax_.body.back().span;
    attempt([&] { return_value({}); });
  }
  if (const auto* last = function.body.empty() ? nullptr : function.body.back().as<ir::Return>()) {
    if (last->values.empty()) function.body.pop_back();
  }
  if (!self_.result && !failure_) {  // It only raises, or never ends.
    self_.result = NoneType{};
    is_settled_ &= !self_.is_recursive;
  }
  if (takes_hidden_numbers(self_)) hidden_numbers(builder_);
  for (Part& part : layout(self_.result.value_or(NoneType{}), "result")) {
    if (!part.constant) function.results.push_back(std::move(part.variable));
  }
  is_settled_ &= builder_.local_arrays.finish(is_settled_ && !failure_);
  return std::move(function);
}

bool FunctionLowering::attempt(const Action& action) {
  const auto keep = [&](const Failure& failure) {
    if (!failure_ || (failure_->lacks_type && !failure.lacks_type)) failure_ = failure;
  };
  try {
    action();
    return true;
  } catch (const Failure& failure) {
    keep(failure);
  } catch (const Error& error) {
    keep(Failure({error.what(), builder_.statement_span}));
  }
  return false;
}

Value FunctionLowering::receive(const std::string& name, const ValueType& type) {
  if (self_.id != 0) {
    Value value = builder_.variables(type, name);
    for (const Expr& part : value.parts) {
      if (part->op == Op::Variable) builder_.function.parameters.push_back(part->id);
    }
    return value;
  }
  Value value{type};
  std::vector<ir::Input>& inputs = program_.module.inputs;
  const std::vector<Part> parts = layout(type, name);
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    if (part->variable.type == Scalar::Buffer) {
      inputs.push_back({Scalar::Buffer, program_.global_buffer(global_arrays_++, part->variable)});
      value.parts.insert(value.parts.end(), {ir::buffer(inputs.back().id), ir::int64(0)});
      ++part;  // The address is that of the first element, so there is no offset.
    } else {
      inputs.push_back({part->variable.type, builder_.function.add_variable(part->variable)});
      value.parts.push_back(part->constant ? part->constant : builder_.function.read(inputs.back().id));
    }
  }
  return value;
}

void FunctionLowering::receive_kernel_arguments() {
  program_.module.inputs.clear();
  std::vector<Argument> arguments;
  for (size_t k = 0; k < self_.types.size(); ++k)
    arguments.push_back({receive(self_.names[k], self_.types[k]), syntax_.span});
  if (program_.sycl) enter_work_item(builder_, arguments);
  const std::vector<Value> values = bind(syntax_.name, syntax_.parameters, std::move(arguments), self_.code.outermost);
  for (size_t k = 0; k < values.size(); ++k) variables_.adopt(syntax_.parameters[k].name, values[k], true);
}

void FunctionLowering::receive_parameters() {
  for (size_t k = 0; k < self_.names.size(); ++k) {
    if (k < self_.literals.size() && !self_.literals[k].empty()) {
      variables_.assign(self_.names[k], {self_.types[k], self_.literals[k]}, false);
    } else {
      variables_.adopt(self_.names[k], receive(self_.names[k], self_.types[k]), true);
    }
  }
}

void FunctionLowering::convert_declared_parameters() {
  for (const syntax::Parameter& parameter : syntax_.parameters) {
    if (declared_type(parameter.name)) assign_name(parameter.name, lookup(parameter.name), true);
  }
}

Value FunctionLowering::captured_device_array(const Object& array) {
  std::vector<Object>& known = self_.captured_arrays;
  const auto index = static_cast<size_t>(std::find(known.begin(), known.end(), array) - known.begin());
  if (index == known.size()) {
    known.push_back(array);
    is_settled_ &= !self_.is_recursive;  // Earlier calls of this function did not pass it.
  }
  receive_captured_arrays();
  return captured_arrays_[index];
}

void FunctionLowering::receive_captured_arrays() {
  while (captured_arrays_.size() < self_.captured_arrays.size()) {
    const Object& array = self_.captured_arrays[captured_arrays_.size()];
    captured_arrays_.push_back(receive(program_.captured_name(array), program_.captured_array(array).type));
    variables_.freeze(captured_arrays_.back());
  }
}

void FunctionLowering::return_value(const Value& value) {
  is_reachable_ = false;
  if (self_.id == 0 && !value.type.is<NoneType>()) {
    builder_.fail(cat("a kernel cannot return a value, but this returns ", describe(value.type)),
                  "store the result in an array argument, or make this a device function and call it from a kernel");
  }
  const ValueType* declared = self_.declared_result ? &*self_.declared_result : nullptr;
  if (declared && (declared->is<ArrayType>() ? !declared_as(value.type, *declared)
                                             : value.type.is<NoneType>() != declared->is<NoneType>())) {
    builder_.fail(cat('\'', syntax_.name, "' is declared to return ", describe(*self_.declared_result),
                      ", but here it returns ", describe(value.type)));
  }
  // A declared array says too little to replace the type of the real one.
  if (!self_.declared_result || self_.declared_result->is<ArrayType>()) {
    const std::optional<ValueType> type = self_.result ? unify(*self_.result, value.type) : value.type;
    if (!type) {
      builder_.fail(cat("this returns ", describe(value.type), ", but '", syntax_.name, "' also returns ",
                        describe(*self_.result)),
                    "all return statements of a function must give the same kind of value");
    }
    if (self_.result)
      require_settling(*self_.result, *type, cat("what '", syntax_.name, "' returns"), builder_.statement_span);
    if (type != self_.result && (has_returned_ || self_.is_recursive)) is_settled_ = false;
    self_.joins_integers |= self_.result && join_as_float(*self_.result, value.type);
    self_.result = type;
  }
  has_returned_ = true;
  const bool may_lose_bits = self_.joins_integers && self_.result == ValueType(Scalar::Float64) &&
                             value.type.is<Scalar>() && is_integer(value.scalar());
  const Value result = may_lose_bits ? as_joined_integer(builder_, value) : convert(builder_, value, *self_.result);
  const std::vector<Part> parts = layout(result.type);
  ir::Return exit;
  for (size_t k = 0; k < parts.size(); ++k) {
    if (!parts[k].constant) exit.values.push_back(result.parts[k]);
  }
  builder_.emit(std::move(exit));
}

}  // namespace lanewise::frontend
