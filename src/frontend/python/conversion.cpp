#include "frontend/python/conversion.h"

#include <algorithm>

#include "frontend/python/encodings/narrow_floats.h"
#include "frontend/python/encodings/text.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

[[noreturn]] void refuse(Builder& builder, const Value& value, const ValueType& type, std::string help = {}) {
  builder.fail(cat("cannot convert ", describe(value.type), " to ", describe(type)), std::move(help));
}

/// Unlike the other floats, numba rounds a float16 to the nearest integer, and saturates it at every width.
Expr half_to_integer(const Expr& half, Scalar type) { return saturated(compute(Op::Rint, half), type); }

Value convert_scalar(Builder& builder, const Value& value, Scalar type) {
  const Scalar part = part_of(type);
  if (is_complex(type)) {
    return complex_number(ir::convert(value.real(), part),
                          is_complex(value.scalar()) ? ir::convert(value.imag(), part) : ir::real_constant(part, 0));
  }
  if (value.scalar() == Scalar::Float16 && is_integer(type)) return number(half_to_integer(value.real(), type));
  if (!is_complex(value.scalar())) return number(ir::convert(value.real(), type));
  if (type == Scalar::Bool) return number(truth(builder, value));
  refuse(builder, value, type, "take .real, .imag or abs() of it");
}

/// What stands in the place of an absent optional value.
Value placeholder(Builder& builder, const ValueType& type) {
  std::vector<Part> parts = layout(type);
  for (Part& part : parts) {
    if (!part.constant && part.variable.type != Scalar::Buffer) part.constant = ir::constant(part.variable.type, 0);
  }
  return builder.variables(type, std::move(parts));
}

Value convert_to_optional(Builder& builder, const Value& value, const ValueType& payload) {
  if (value.type.is<NoneType>()) {
    return compound(Form::Optional, {number(ir::boolean(false)), placeholder(builder, payload)});
  }
  if (!value.type.as(Form::Optional)) {
    return compound(Form::Optional, {number(ir::boolean(true)), convert(builder, value, payload)});
  }
  const std::vector<Value> items = items_of(value);
  return compound(Form::Optional, {items[0], convert(builder, items[1], payload)});
}

Value convert_to_choice(Builder& builder, const Value& value, const ValueType& type) {
  const std::vector<ValueType> given = alternatives_of(value.type), wanted = alternatives_of(type);
  Expr chosen;
  for (size_t k = 0; k < given.size(); ++k) {
    const auto found = std::ranges::find(wanted, given[k]);
    if (found == wanted.end()) refuse(builder, value, type);
    const Expr number = ir::constant(Scalar::Int32, found - wanted.begin());
    chosen = chosen ? select(eq(value.parts[0], ir::constant(Scalar::Int32, k)), number, chosen) : number;
  }
  if (!chosen) refuse(builder, value, type);
  return {type, {chosen}};
}

Value present(Builder& builder, const Value& optional) {
  builder.raise_if(negation(optional.parts[0]), "TypeError", "expected a value, got None");
  return items_of(optional)[1];
}

}  // namespace

Value plain(Builder& builder, Value value) {
  if (value.type.as(Form::Optional)) value = present(builder, value);
  return value.type.as(Form::Member) ? items_of(value)[0] : value;
}

Value convert(Builder& builder, const Value& value, const ValueType& type) {
  if (value.type == type) return value;
  if (const auto* optional = type.as(Form::Optional)) return convert_to_optional(builder, value, optional->items[1]);
  if (value.type.as(Form::Optional)) return convert(builder, present(builder, value), type);
  if (value.type.as(Form::Member) && !type.as(Form::Member)) return convert(builder, items_of(value)[0], type);
  if (type.as(Form::Choice)) return convert_to_choice(builder, value, type);
  if (value.type.as(Form::Encoded) || type.as(Form::Encoded)) {
    if (std::optional<Value> converted = convert_encoded(builder, value, type)) return std::move(*converted);
    refuse(builder, value, type);
  }
  if (value.type.index() != type.index()) refuse(builder, value, type);
  if (type.is<Scalar>()) return convert_scalar(builder, value, *type.as<Scalar>());
  if (const auto* whole = type.as<Compound>()) {
    std::vector<Value> items = items_of(value);
    if (!value.type.as(whole->form) || items.size() != whole->items.size()) refuse(builder, value, type);
    for (size_t k = 0; k < items.size(); ++k) items[k] = convert(builder, items[k], whole->items[k]);
    return compound(whole->form, std::move(items), whole->names);
  }
  if (unify(value.type, type) != type) refuse(builder, value, type);
  const int unit = type.is<RecordType>() ? type.as<RecordType>()->storage.unit : type.as<ArrayType>()->unit;
  return {type, array_value(with_unit(view_of(value), unit)).parts};
}

bool join_as_float(const ValueType& a, const ValueType& b) {
  const Scalar *first = a.as<Scalar>(), *second = b.as<Scalar>();
  return first && second && is_integer(*first) && is_integer(*second) && unify(a, b) == ValueType(Scalar::Float64);
}

Value as_joined_integer(Builder& builder, const Value& value) {
  const Value converted = convert(builder, value, Scalar::Float64);
  Value result = builder.variables(Scalar::Float64);
  builder.function.variables[result.real()->id].joins_integers = true;
  builder.assign(result, converted);
  return result;
}

Expr convert_number(Builder& builder, const Value& value, Scalar type) { return convert(builder, value, type).real(); }

Expr truth(Builder& builder, const Value& value) {
  if (const auto* scalar = value.type.as<Scalar>()) {
    const auto nonzero = [](const Expr& part) { return part->type == Scalar::Bool ? part : ne(part, like(part, 0)); };
    return is_complex(*scalar) ? either(nonzero(value.real()), nonzero(value.imag())) : nonzero(value.real());
  }
  if (format_of<ir::TextFormat>(value.type)) return negation(is_zero(text_length(builder, value)));
  if (value.type.as(Form::Encoded)) return truth(builder, number(value.real()));
  if (value.type.is<NoneType>()) return ir::boolean(false);
  if (const auto* text = value.type.as<Text>()) return ir::boolean(!text->text.empty());
  if (const auto* items = value.type.as(Form::Tuple)) return ir::boolean(!items->items.empty());
  if (const Object* enumeration = enumeration_of(value.type))
    return enumeration->role == Object::Role::Enumeration ? ir::boolean(true) : truth(builder, items_of(value)[0]);
  if (value.type.as(Form::Optional)) return both(value.parts[0], truth(builder, items_of(value)[1]));
  const auto* object = value.type.as<Object>();
  if (value.type.as(Form::Closure) || value.type.as(Form::Choice) || value.type.is<const Intrinsic*>() ||
      (object && object->role == Object::Role::Function)) {
    return ir::boolean(true);
  }
  builder.fail(cat(describe(value.type), " is neither true nor false"),
               value.type.is<ArrayType>() ? "test one element, or the array's .size" : "");
}

Value select_value(Builder& builder, const Expr& condition, const Value& if_true, const Value& if_false) {
  if (const auto known = ir::integer_value(condition)) return *known != 0 ? if_true : if_false;
  std::vector<size_t> differing;
  for (size_t k = 0; k < if_true.parts.size(); ++k) {
    if (!ir::equal(if_true.parts[k], if_false.parts[k])) differing.push_back(k);
  }
  if (std::any_of(differing.begin(), differing.end(),
                  [&](size_t k) { return if_true.parts[k]->type == Scalar::Buffer; })) {
    Value result = builder.variables(if_true.type);
    builder.emit(ir::If{condition, builder.collect([&] { builder.assign(result, if_true); }),
                        builder.collect([&] { builder.assign(result, if_false); })});
    return result;
  }
  const Expr test = differing.size() > 1 ? builder.share(condition) : condition;
  Value result = if_true;
  for (const size_t k : differing) result.parts[k] = select(test, if_true.parts[k], if_false.parts[k]);
  return result;
}

View with_unit(View view, int unit) {
  const Expr factor = ir::int64(view.type.unit / unit);
  view.type.unit = unit;
  view.offset = view.offset * factor;
  for (Expr& stride : view.strides) stride = stride * factor;
  return view;
}

}  // namespace lanewise::frontend
