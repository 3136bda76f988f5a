#include "frontend/python/encodings/text.h"

#include <bit>

#include "frontend/python/operators.h"

namespace lanewise::frontend {
namespace {

using ir::TextFormat;

/// Hosts give strings as valid UTF-8.
std::vector<Expr> code_points(const std::string& text) {
  std::vector<Expr> points;
  for (size_t next = 0; next < text.size();) {
    const auto first = static_cast<uint8_t>(text[next++]);
    const int ones = std::countl_one(first);
    uint32_t point = first & (0x7fU >> ones);
    for (int k = 1; k < ones && next < text.size(); ++k)
      point = point << 6 | (static_cast<uint8_t>(text[next++]) & 0x3fU);
    points.push_back(ir::constant(Scalar::UInt32, point));
  }
  return points;
}

std::vector<Expr> units_of(const Value& text) {
  return text.type.is<Text>() ? code_points(text.type.as<Text>()->text) : text.parts;
}

}  // namespace

std::optional<TextFormat> text_format_for(const ValueType& type) {
  if (!type.is<Text>()) return format_of<TextFormat>(type);
  return TextFormat{false, std::max<int64_t>(1, std::ssize(code_points(type.as<Text>()->text)))};
}

std::optional<Value> convert_text(const Value& value, TextFormat format) {
  const std::optional<TextFormat> given = text_format_for(value.type);
  if (!given || given->is_bytes != format.is_bytes) return std::nullopt;
  Value result{encoded_type(format), units_of(value)};
  result.parts.resize(static_cast<size_t>(format.length),
                      ir::constant(format.is_bytes ? Scalar::UInt8 : Scalar::UInt32, 0));
  return result;
}

std::optional<Expr> compare_texts(Builder& builder, syntax::Operator op, const Value& left, const Value& right) {
  const std::optional<ValueType> type = unify(left.type, right.type);
  const std::optional<TextFormat> format = type ? format_of<TextFormat>(*type) : std::nullopt;
  if (!format) return std::nullopt;
  return compare(builder, op, tuple_of_numbers(convert_text(left, *format)->parts),
                 tuple_of_numbers(convert_text(right, *format)->parts));
}

Expr text_length(Builder& builder, const Value& text) {
  if (text.type.is<Text>()) return ir::int64(std::ssize(units_of(text)));
  Expr length = ir::int64(0);
  int64_t count = 0;
  for (const Expr& unit : text.parts) {
    length = select(is_zero(unit), length, ir::int64(++count));
    if (count % kMaxChainLength == 0) length = builder.share(length);
  }
  return length;
}

}  // namespace lanewise::frontend
