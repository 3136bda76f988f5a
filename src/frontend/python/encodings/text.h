// NumPy's text of a fixed length. A string that is known when the kernel compiles serves as such text too.
#pragma once

#include "frontend/python/encodings/encoded.h"

namespace lanewise::frontend {

/// The format of text, or the shortest that holds a known string.
std::optional<ir::TextFormat> text_format_for(const ValueType& type);

/// Padded or cut, as in NumPy. Absent unless `value` is text of that kind.
std::optional<Value> convert_text(const Value& value, ir::TextFormat format);
std::optional<Expr> compare_texts(Builder& builder, syntax::Operator op, const Value& left, const Value& right);
/// Without the padding.
Expr text_length(Builder& builder, const Value& text);

}  // namespace lanewise::frontend
