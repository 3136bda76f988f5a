#include "frontend/python/encodings/encoded.h"

#include "frontend/python/arrays.h"
#include "frontend/python/conversion.h"
#include "frontend/python/encodings/narrow_floats.h"
#include "frontend/python/encodings/text.h"
#include "frontend/python/encodings/times.h"
#include "frontend/python/promotion.h"

namespace lanewise::frontend {
namespace {

using ir::NarrowFloat;
using ir::TextFormat;
using ir::TimeFormat;

/// Where each part of the element's value is stored.
std::vector<View> stored_parts(Builder& builder, View element) {
  const Field& field = element.type.element.record()->fields[0];
  if (field.shape.empty()) return {part_view(element, field.type, 0)};
  element.offset = builder.steady(element.offset);
  std::vector<View> parts;
  for (int64_t k = 0; k < field.shape[0]; ++k) parts.push_back(part_view(element, field.type, k * field.type.size()));
  return parts;
}

std::optional<Value> to_encoding(Builder& builder, const Value& value, const ir::Encoding& encoding) {
  if (const auto* text = std::get_if<TextFormat>(&encoding)) return convert_text(value, *text);
  if (const auto* time = std::get_if<TimeFormat>(&encoding)) return convert_time(builder, value, *time);
  const Value source = numeric(builder, value);
  if (!source.type.is<Scalar>() || is_complex(source.scalar())) return std::nullopt;
  return narrowed(builder, source.real(), std::get<NarrowFloat>(encoding));
}

}  // namespace

Value numeric(Builder& builder, Value value) {
  value = plain(builder, std::move(value));
  return format_of<NarrowFloat>(value.type) ? number(value.real()) : value;
}

Value read_encoded(Builder& builder, const View& element) {
  const ir::Encoding encoding = *ir::encoding_of(element.type.element);
  Value value{encoded_type(encoding)};
  for (const View& part : stored_parts(builder, element)) value.parts.push_back(read(builder, part).real());
  const auto* narrow = std::get_if<NarrowFloat>(&encoding);
  return narrow ? narrow_from_bits(builder, value.real(), *narrow) : value;
}

void write_encoded(Builder& builder, const View& element, const Value& value) {
  Value stored = convert(builder, value, element_type(element.type.element));
  if (format_of<NarrowFloat>(stored.type)) stored = number(narrow_bits(builder, stored));
  if (stored.parts.size() > 1) stored = builder.steady(std::move(stored));
  const std::vector<View> places = stored_parts(builder, element);
  for (size_t k = 0; k < places.size(); ++k) write(builder, places[k], number(stored.parts[k]));
}

std::optional<Value> convert_encoded(Builder& builder, const Value& value, const ValueType& type) {
  if (const std::optional<ir::Encoding> encoding = encoding_of(type)) return to_encoding(builder, value, *encoding);
  const auto* scalar = type.as<Scalar>();
  if (!scalar) return std::nullopt;
  if (format_of<TimeFormat>(value.type) && is_integer(*scalar)) return number(ir::convert(value.real(), *scalar));
  if (!format_of<NarrowFloat>(value.type)) return std::nullopt;
  if (!is_integer(*scalar)) return convert(builder, number(value.real()), type);
  return number(saturated(value.real(), *scalar));
}

std::optional<ValueType> unify_encoded(const ValueType& a, const ValueType& b) {
  if (format_of<NarrowFloat>(a)) return unify(Scalar::Float32, b);
  if (format_of<NarrowFloat>(b)) return unify(a, Scalar::Float32);
  if (const auto x = format_of<TimeFormat>(a), y = format_of<TimeFormat>(b); x && y && x->is_date == y->is_date) {
    if (const std::optional<ir::TimeUnit> unit = common_unit(*x, *y))
      return encoded_type(TimeFormat{x->is_date, *unit});
  }
  if (const auto x = text_format_for(a), y = text_format_for(b); x && y && x->is_bytes == y->is_bytes)
    return encoded_type(TextFormat{x->is_bytes, std::max(x->length, y->length)});
  return std::nullopt;
}

}  // namespace lanewise::frontend
