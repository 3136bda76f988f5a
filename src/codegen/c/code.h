// Pieces of C expressions, and the parentheses that they need when they are put together.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/interval.h"
#include "lanewise/types.h"

namespace lanewise::c {

/// From the loosest to the tightest.
enum class Precedence : uint8_t {
  Conditional,
  Or,
  And,
  BitOr,
  BitXor,
  BitAnd,
  Equality,
  Relation,
  Shift,
  Sum,
  Product,
  Prefix,
  Primary,
};

/// A C expression with exactly the value of the node that it was printed from. An integer's C type may differ from the
/// node's, and is never wider than `int` and the node's type both: casts are left to the operations that need them.
struct Code {
  /// The pieces of `left symbol right`, for `left symbol= right`.
  struct Operation {
    std::string left, symbol, right;
  };

  std::string text;
  Scalar type;
  Precedence precedence = Precedence::Primary;
  ir::Interval range = ir::Interval::of(type);
  bool is_literal = false;  ///< An integer literal, to which a suffix gives another type.
  std::optional<Operation> operation = {};
  Scalar pointee = Scalar::UInt8;  ///< If the type is `Buffer`.
  Space space = Space::Global;     ///< Of what a pointer points to, or of a place in memory.
};

/// The type in which C computes with `type`.
constexpr Scalar promoted(Scalar type) { return size_of(type) < 4 && !is_float(type) ? Scalar::Int32 : type; }
/// The integer types as wide as `type`.
Scalar signed_like(Scalar type);
Scalar unsigned_like(Scalar type);

/// The text, in parentheses if it binds more loosely than `needed`.
std::string operand(const Code& code, Precedence needed);

Code prefix(std::string_view symbol, const Code& value, Scalar type);
Code infix(const Code& left, std::string_view symbol, const Code& right, Scalar type);
Code conditional(const Code& condition, const Code& if_true, const Code& if_false);
Code call(std::string_view function, const std::vector<Code>& arguments, Scalar type);

/// `target = value`, or the like of `target += 1` where that says the same.
std::string assignment(const std::string& target, const Code& value);

/// The shortest literal that reads back as the finite `value`: a float, or a double if `type` is float64.
Code real_literal(double value, Scalar type);
/// A string literal with exactly these bytes.
std::string quoted(std::string_view bytes);

}  // namespace lanewise::c
