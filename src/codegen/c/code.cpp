#include "codegen/c/code.h"

#include <array>
#include <charconv>
#include <cmath>

#include "support/sizes.h"
#include "support/text.h"

namespace lanewise::c {
namespace {

Precedence precedence_of(std::string_view symbol) {
  if (symbol == "*" || symbol == "/" || symbol == "%") return Precedence::Product;
  if (symbol == "+" || symbol == "-") return Precedence::Sum;
  if (symbol == "<<" || symbol == ">>") return Precedence::Shift;
  if (symbol == "==" || symbol == "!=") return Precedence::Equality;
  if (symbol == "&") return Precedence::BitAnd;
  if (symbol == "^") return Precedence::BitXor;
  if (symbol == "|") return Precedence::BitOr;
  if (symbol == "&&") return Precedence::And;
  if (symbol == "||") return Precedence::Or;
  return Precedence::Relation;
}

/// How tightly an operand must bind. Stricter than C where readers, and compilers' warnings, expect parentheses.
Precedence needed_under(Precedence parent) {
  switch (parent) {
    case Precedence::Or:
    case Precedence::And: return Precedence::Equality;
    case Precedence::Equality:
    case Precedence::Relation: return Precedence::Sum;
    case Precedence::Sum: return Precedence::Product;
    default: return Precedence::Prefix;
  }
}

constexpr bool is_comparison(Precedence level) {
  return level == Precedence::Equality || level == Precedence::Relation;
}

}  // namespace

Scalar signed_like(Scalar type) {
  const int size = size_of(type);
  return size == 1 ? Scalar::Int8 : size == 2 ? Scalar::Int16 : size == 4 ? Scalar::Int32 : Scalar::Int64;
}

Scalar unsigned_like(Scalar type) { return unsigned_of_size(size_of(type)); }

std::string operand(const Code& code, Precedence needed) {
  return code.precedence < needed ? cat('(', code.text, ')') : code.text;
}

Code prefix(std::string_view symbol, const Code& value, Scalar type) {
  const bool would_decrement = symbol == "-" && value.text.starts_with('-');
  return {cat(symbol, operand(value, would_decrement ? Precedence::Primary : Precedence::Prefix)), type,
          Precedence::Prefix};
}

Code infix(const Code& left, std::string_view symbol, const Code& right, Scalar type) {
  const Precedence level = precedence_of(symbol);
  const Precedence needed = needed_under(level);
  const bool logical = level <= Precedence::And;
  const bool left_chains = left.precedence == level && !is_comparison(level);
  const bool right_chains = right.precedence == level && logical;
  Code result = {cat(left_chains ? left.text : operand(left, needed), ' ', symbol, ' ',
                     right_chains ? right.text : operand(right, needed)),
                 type, level};
  if (!logical && !is_comparison(level)) result.operation = {left.text, std::string(symbol), right.text};
  return result;
}

Code conditional(const Code& condition, const Code& if_true, const Code& if_false) {
  return {
      .text = cat(operand(condition, condition.precedence <= Precedence::And ? Precedence::Or : Precedence::Equality),
                  " ? ", operand(if_true, Precedence::Or), " : ", if_false.text),
      .type = if_true.type,
      .precedence = Precedence::Conditional,
      .pointee = if_true.pointee,
      .space = if_true.space};
}

Code call(std::string_view function, const std::vector<Code>& arguments, Scalar type) {
  return {cat(function, '(', join(arguments, ", ", [](const Code& argument) { return argument.text; }), ')'), type};
}

std::string assignment(const std::string& target, const Code& value) {
  if (value.operation && value.operation->left == target) {
    return cat(target, ' ', value.operation->symbol, "= ", value.operation->right);
  }
  return cat(target, " = ", value.text);
}

Code real_literal(double value, Scalar type) {
  const bool is_double = type == Scalar::Float64;
  std::array<char, 32> digits{};
  char* const first = digits.data();
  char* const last = first + digits.size();
  const auto printed =
      is_double ? std::to_chars(first, last, value) : std::to_chars(first, last, static_cast<float>(value));
  std::string text(first, printed.ptr);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return {is_double ? text : text + 'f', is_double ? Scalar::Float64 : Scalar::Float32,
          std::signbit(value) ? Precedence::Prefix : Precedence::Primary};
}

std::string quoted(std::string_view bytes) {
  std::string text = "\"";
  for (const char character : bytes) {
    const auto byte = static_cast<unsigned char>(character);
    if (character == '\n') {
      text += "\\n";
    } else if (character == '"' || character == '\\' || (character == '?' && text.back() == '?')) {
      text += cat('\\', character);  // Two question marks could start a trigraph.
    } else if (byte < ' ' || byte > '~') {
      text += cat('\\', byte / 64, byte / 8 % 8, byte % 8);
    } else {
      text += character;
    }
  }
  return text + '"';
}

}  // namespace lanewise::c
