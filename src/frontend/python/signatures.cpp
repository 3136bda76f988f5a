#include "frontend/python/signatures.h"

#include <utility>

#include "frontend/python/conversion.h"
#include "frontend/python/encodings/encoded.h"
#include "ir/conversions.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

/// A narrow float converts as the float16 that is like it would. Times and text may only be widened.
bool add_encoded(const ValueType& actual, const ValueType& declared, ir::Fit& fit) {
  const auto stand_in = [](const ValueType& type) {
    return format_of<ir::NarrowFloat>(type) ? ValueType(Scalar::Float16) : type;
  };
  const ValueType from = stand_in(actual), to = stand_in(declared);
  if (!from.is<Scalar>() || !to.is<Scalar>())
    return unify(actual, declared) == declared && fit.add_number(Scalar::Int32, Scalar::Int64);
  return fit.add_number(from == to ? Scalar::Float32 : *from.as<Scalar>(), *to.as<Scalar>());
}

std::optional<ValueType> accept(const ValueType& actual, const ValueType& declared, ir::Fit& fit) {
  const auto only_if = [](bool holds, const ValueType& type) { return holds ? std::optional(type) : std::nullopt; };
  if (const Compound* optional = actual.as(Form::Optional)) return accept(optional->items[1], declared, fit);
  if (const Compound* member = actual.as(Form::Member)) return accept(member->items[0], declared, fit);
  if (actual.is<Scalar>() && declared.is<Scalar>())
    return only_if(fit.add_number(*actual.as<Scalar>(), *declared.as<Scalar>()), declared);
  if (actual != declared && (actual.as(Form::Encoded) || declared.as(Form::Encoded)))
    return only_if(add_encoded(actual, declared, fit), declared);
  if (const auto* wanted = declared.as<ArrayType>()) {
    const ArrayType* given = actual.is<RecordType>() ? &actual.as<RecordType>()->storage : actual.as<ArrayType>();
    return only_if(given && fit.add_array(*given, given->ndim <= 1 && given->order != Order::Any, *wanted), actual);
  }
  if (actual.as(Form::Pointer) && declared.as(Form::Pointer)) {  // One to bytes is C's `void*`.
    const auto pointee = [](const ValueType& type) { return type.as<Compound>()->items[0].as<ArrayType>()->element; };
    return only_if(pointee(actual) == pointee(declared) || pointee(declared) == DType(Scalar::UInt8), actual);
  }
  // No `Type` stands for an item, so a signature has None in its place.
  if (actual.as(Form::Item) || actual.as(Form::NdItem)) return only_if(declared.is<NoneType>(), actual);
  const Compound *given = actual.as(Form::Tuple), *wanted = declared.as(Form::Tuple);
  if (!given || !wanted || given->items.size() != wanted->items.size()) return only_if(actual == declared, actual);
  Compound result = *given;
  for (size_t k = 0; k < result.items.size(); ++k) {
    std::optional<ValueType> item = accept(given->items[k], wanted->items[k], fit);
    if (!item) return std::nullopt;
    result.items[k] = std::move(*item);
  }
  return result;
}

/// Any other number is converted as by `int32(x)`, since its value is not known yet.
void require_constants_to_fit(Builder& builder, const Value& given, const ValueType& type, const std::string& where) {
  if (given.type.as(Form::Tuple)) {
    const std::vector<Value> items = items_of(given);
    for (size_t k = 0; k < items.size(); ++k)
      require_constants_to_fit(builder, items[k], type.as<Compound>()->items[k], where);
  }
  if (!given.type.is<Scalar>() || !type.is<Scalar>() || !is_integer(*type.as<Scalar>())) return;
  const std::optional<ir::Wide> known = builder.integer(given.real());
  if (!known || ir::Interval::of(*type.as<Scalar>()).contains(*known)) return;
  builder.fail(cat(*known < 0 ? cat(static_cast<int64_t>(*known)) : cat(static_cast<uint64_t>(*known)),
                   " does not fit in ", describe(type), ", the type of ", where),
               cat("declare another type, or write ", describe(type), "(...) if the loss is meant"));
}

}  // namespace

std::optional<ValueType> declared_as(const ValueType& actual, const ValueType& declared) {
  ir::Fit fit;
  return accept(actual, declared, fit);
}

std::optional<ValueType> apply_signature(Builder& builder, const Definition& definition, std::vector<Value>& values) {
  const Value actual = tuple(values);
  const auto parameters_of = [](const DeclaredSignature& signature) {
    return value_type(TupleType{signature.parameters, {}});
  };
  const DeclaredSignature* best = ir::nearest(definition.signatures, [&](const DeclaredSignature& signature) {
    ir::Fit fit;
    return accept(actual.type, parameters_of(signature), fit) ? std::optional(fit) : std::nullopt;
  });
  const std::optional<ValueType> accepted = best ? declared_as(actual.type, parameters_of(*best)) : std::nullopt;
  const std::string& name = definition.syntax.name;
  if (!accepted) {
    builder.fail(cat(name, "() is declared for ",
                     join(definition.signatures, " or ",
                          [&](const auto& signature) { return describe(parameters_of(signature)); }),
                     ", but is called with ", describe(actual.type)),
                 "without a signature, it is compiled for whatever it is given");
  }
  for (size_t k = 0; k < values.size(); ++k) {
    const ValueType& type = accepted->as<Compound>()->items[k];
    require_constants_to_fit(builder, values[k], type,
                             cat('\'', definition.syntax.parameters[k].name, "' in ", name, "()"));
  }
  values = items_of(convert(builder, actual, *accepted));
  return best->result ? std::optional(value_type(*best->result)) : std::nullopt;
}

}  // namespace lanewise::frontend
