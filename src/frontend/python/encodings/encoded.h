// Values of the types of `ir/encoding.h`: how they are read, written and converted.
//
// Each is a `Form::Encoded` that holds what `ir::encoded_argument` describes. So a variable of a narrow float is a
// float32 that has been rounded, and only loads and stores deal in its bits.
#pragma once

#include "frontend/python/builder.h"
#include "ir/encoding.h"

namespace lanewise::frontend {

/// Absent unless `type` is an encoding of that kind.
template <class Format>
std::optional<Format> format_of(const ValueType& type) {
  const std::optional<ir::Encoding> encoding = encoding_of(type);
  const Format* format = encoding ? std::get_if<Format>(&*encoding) : nullptr;
  return format ? std::optional(*format) : std::nullopt;
}

/// As `plain`, and a narrow float becomes its float32.
Value numeric(Builder& builder, Value value);

/// These take a view with no axis.
Value read_encoded(Builder& builder, const View& element);
void write_encoded(Builder& builder, const View& element, const Value& value);

/// For `convert`, if either type is encoded. Absent if there is no such conversion.
std::optional<Value> convert_encoded(Builder& builder, const Value& value, const ValueType& type);
/// Likewise for `unify`.
std::optional<ValueType> unify_encoded(const ValueType& a, const ValueType& b);

}  // namespace lanewise::frontend
