#include "codegen/c/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/ranges.h"
#include "support/text.h"

namespace lanewise::c {
namespace {

using ir::Interval;
using ir::Op;

std::string digits_of(uint64_t value, bool in_hex) {
  if (!in_hex) return cat(value);
  std::string digits;
  for (; value != 0; value /= 16) digits.insert(digits.begin(), "0123456789ABCDEF"[value % 16]);
  return "0x" + digits;
}

/// Masks and the multipliers of hashes read better in hexadecimal.
bool looks_like_bits(ir::Wide value, Scalar type) {
  return value >= 0xFFFF && ((value & (value + 1)) == 0 || (is_unsigned(type) && value % 1000 != 0));
}

/// A type of at most `type`'s width that holds the operands and all of `values`, preferring the one that C would
/// choose. Signed wins a tie, because compilers reason better about arithmetic that cannot wrap.
Scalar working_type(const Code& left, const Code& right, Interval values, Scalar type) {
  const Scalar a = promoted(left.is_literal ? right.type : left.type);
  const Scalar b = promoted(right.is_literal ? left.type : right.type);
  const Scalar natural = size_of(a) != size_of(b) ? (size_of(a) > size_of(b) ? a : b) : is_signed(a) ? a : b;
  values = values.join(left.range).join(right.range);
  if (values.fits(natural)) return natural;
  return size_of(natural) == 4 && values.fits(Scalar::Int32) ? Scalar::Int32 : promoted(type);
}

}  // namespace

Code Arithmetic::literal(ir::Wide value, Scalar c_type, bool in_hex) const {
  const std::string suffix =
      cat(is_unsigned(c_type) ? "U" : "", size_of(c_type) == 8 ? library_.dialect().int64_suffix : "");
  Code code = {.type = c_type, .range = {value, value}, .is_literal = true};
  if (value >= 0) {
    code.text = digits_of(static_cast<uint64_t>(value), in_hex) + suffix;
  } else if (value > Interval::of(c_type).low) {
    code.text = cat('-', static_cast<uint64_t>(-value), suffix);
    code.precedence = Precedence::Prefix;
  } else {
    code.text = cat('-', static_cast<uint64_t>(-value - 1), suffix, " - 1");  // Its magnitude has no literal.
    code.precedence = Precedence::Sum;
  }
  return code;
}

Code Arithmetic::integer(ir::Wide value, Scalar type) const {
  if (type == Scalar::Bool) return {.text = value != 0 ? "true" : "false", .type = type, .range = {value, value}};
  return literal(value, Interval::of(Scalar::Int32).contains(value) ? Scalar::Int32 : type,
                 looks_like_bits(value, type));
}

Code Arithmetic::real(double value, Scalar type) {
  if (type == Scalar::Float16) return as(real(value, Scalar::Float32), type);
  if (std::isfinite(value)) return real_literal(value, type);
  const ir::Wide bits =
      type == Scalar::Float64 ? std::bit_cast<uint64_t>(value) : std::bit_cast<uint32_t>(static_cast<float>(value));
  return call(library_.routine("from_bits", type), {literal(bits, unsigned_like(type), true)}, type);
}

Code Arithmetic::as(const Code& value, Scalar type) {
  if (value.type == type) return value;
  if (value.is_literal && is_integer(type) && type == promoted(type) && value.range.fits(type)) {
    return literal(value.range.low, type, value.text.starts_with("0x"));
  }
  // Nothing but a float converts from a float16, and only floats convert to one.
  const bool by_way_of_float =
      (value.type == Scalar::Float16 && type != Scalar::Float32) || (type == Scalar::Float16 && !is_float(value.type));
  const Code from = by_way_of_float ? as(value, Scalar::Float32) : value;
  if (!library_.dialect().is_cplusplus && (from.type == Scalar::Float16 || type == Scalar::Float16)) {
    return call(library_.routine(type == Scalar::Float16 ? "narrow" : "widen", from.type), {from}, type);
  }
  Code result = prefix(cat('(', library_.type_name(type), ')'), from, type);
  if (!is_float(value.type) && value.range.fits(type)) result.range = value.range;
  return result;
}

void Arithmetic::unify(Code& left, Code& right, Scalar type) {
  if (promoted(left.type) != type && promoted(right.type) != type) {
    Code& first = right.is_literal ? right : left;
    first = as(first, type);
  }
  for (Code* side : {&left, &right}) {
    const bool follows = promoted(side->type) == type ||
                         (size_of(side->type) < size_of(type) && side->range.fits(type)) ||
                         (side->is_literal && side->type == Scalar::Int32 && side->range.fits(type));
    if (!follows) *side = as(*side, type);
  }
}

Code Arithmetic::compare(Code left, std::string_view symbol, Code right, Scalar type) {
  if (type == Scalar::Float16) {
    left = as(left, Scalar::Float32);
    right = as(right, Scalar::Float32);
  } else if (!is_float(type) && type != Scalar::Buffer) {
    unify(left, right, working_type(left, right, left.range, type));
  }
  return infix(left, symbol, right, Scalar::Bool);
}

Code Arithmetic::apply(const ir::Node& node, std::vector<Code> operands) {
  const ir::OpInfo& row = ir::info(node.op);
  const Scalar from = node.operands[0]->type;
  if (is_comparison(row.op)) return compare(operands[0], row.spelling, operands[1], from);
  if (row.op == Op::AndThen || row.op == Op::OrElse) return infix(operands[0], row.spelling, operands[1], Scalar::Bool);
  if (node.op == Op::Usually) return operands[0];
  if (node.op == Op::Convert) return convert(node, operands[0]);
  if (node.op == Op::Bitcast) return bitcast(operands[0], from, node.type);
  if (node.op == Op::Select) {
    if (is_float(node.type) || operands[1].type == operands[2].type) {
      return conditional(operands[0], operands[1], operands[2]);
    }
    const Scalar type = working_type(operands[1], operands[2], operands[1].range, node.type);
    unify(operands[1], operands[2], type);
    Code result = conditional(operands[0], operands[1], operands[2]);
    result.type = type;
    return result;
  }
  return is_float(node.type) ? on_floats(node, std::move(operands)) : on_integers(node, std::move(operands));
}

Code Arithmetic::on_floats(const ir::Node& node, std::vector<Code> operands) {
  const ir::OpInfo& row = ir::info(node.op);
  const bool is_operator = node.op == Op::Add || node.op == Op::Sub || node.op == Op::Mul;
  const bool has_half = node.op == Op::Fma || (is_operator && library_.dialect().is_cplusplus);
  // A float has enough bits that rounding twice gives the same as rounding once.
  const Scalar type = node.type == Scalar::Float16 && !has_half ? Scalar::Float32 : node.type;
  if (type != node.type) {
    for (Code& operand : operands) operand = as(operand, type);
  }
  if (const auto fast = fastmath_ ? library_.find(cat("fast_", row.text), type) : std::nullopt) {
    return as(call(*fast, operands, type), node.type);
  }
  switch (node.op) {
    case Op::Neg: return as(prefix("-", operands[0], type), node.type);
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Div: return as(infix(operands[0], row.spelling, operands[1], type), node.type);
    default: return as(call(library_.function(node.op, type), operands, type), node.type);
  }
}

Code Arithmetic::on_integers(const ir::Node& node, std::vector<Code> operands) {
  switch (node.op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::And:
    case Op::Or:
    case Op::Xor: return binary(node, operands[0], operands[1]);
    case Op::Quotient:
    case Op::Remainder: return divide(node, operands[0], operands[1]);
    case Op::FloorDiv:
    case Op::Mod: return floor_divide(node, operands[0], operands[1]);
    case Op::Neg:
    case Op::Not:
    case Op::Abs: return unary(node, operands[0]);
    case Op::Shl:
    case Op::Shr: return shift(node, operands[0], operands[1]);
    case Op::Min:
    case Op::Max: {
      const Scalar type = working_type(operands[0], operands[1], node.range, node.type);
      return call(library_.function(node.op, type), {as(operands[0], type), as(operands[1], type)}, type);
    }
    case Op::PopCount:
    case Op::LeadingZeros:
    case Op::FindFirstSet: return call(library_.function(node.op, node.type), operands, Scalar::Int32);
    default: return call(library_.function(node.op, node.type), operands, node.type);
  }
}

Code Arithmetic::binary(const ir::Node& node, Code left, Code right) {
  const std::string_view symbol = ir::info(node.op).spelling;
  const bool wraps = has(node.op, ir::Trait::Arithmetic) && ir::may_wrap(node);
  if (wraps && is_signed(node.type) && node.type == promoted(node.type)) {
    return call(library_.function(node.op, node.type), {left, right}, node.type);
  }
  const bool may_outgrow_int = node.type == Scalar::UInt16 && node.op == Op::Mul;
  const Scalar type = !wraps            ? working_type(left, right, node.range, node.type)
                      : may_outgrow_int ? Scalar::UInt32
                                        : promoted(node.type);
  unify(left, right, type);
  const Code result = infix(left, symbol, right, type);
  return wraps ? as(result, node.type) : result;
}

// Only the ranges know that neither operand is negative, so a signed `/` would be slower.
Code Arithmetic::divide(const ir::Node& node, Code left, Code right) {
  const auto divisor = static_cast<uint64_t>(right.range.low);
  const Scalar type = working_type(left, right, left.range, node.type);
  if (right.is_literal && std::has_single_bit(divisor) && is_signed(type) && promoted(left.type) == type) {
    return node.op == Op::Quotient ? infix(left, ">>", integer(std::countr_zero(divisor), type), type)
                                   : infix(left, "&", integer(divisor - 1, type), type);
  }
  unify(left, right, unsigned_like(type));
  return infix(left, ir::info(node.op).spelling, right, unsigned_like(type));
}

Code Arithmetic::floor_divide(const ir::Node& node, const Code& left, const Code& right) {
  const bool by_natural = right.range.low >= 0;
  const Scalar type = by_natural && left.range.low >= 0 ? unsigned_like(node.type) : node.type;
  const std::string job = cat(ir::info(node.op).text, by_natural && is_signed(type) ? "_by_natural" : "");
  // A product that is reduced by a constant, as in a hash, is meant to be large.
  const bool may_be_small = !right.is_literal || left.range.high >> 40 == 0;
  const auto quick = may_be_small ? library_.find(job + "_of_small", type) : std::nullopt;
  return call(quick ? *quick : library_.routine(job, type), {left, right}, type);
}

Code Arithmetic::unary(const ir::Node& node, const Code& value) {
  if (node.type == Scalar::Bool) return prefix("!", value, Scalar::Bool);
  const Scalar type = promoted(node.type);
  const Code wide = promoted(value.type) == type ? value : as(value, type);
  if (node.op == Op::Not) return as(prefix("~", wide, type), is_signed(node.type) ? type : node.type);
  const bool wraps = ir::may_wrap(node);
  if (node.op == Op::Abs) {
    if (value.range.low >= 0) return value;
    return wraps ? call(library_.routine("wrapping_abs", node.type), {value}, node.type)
                 : call(library_.function(node.op, type), {wide}, type);
  }
  if (wraps && is_signed(node.type)) return call(library_.function(node.op, node.type), {value}, node.type);
  return as(prefix("-", wide, type), wraps ? node.type : type);
}

Code Arithmetic::shift(const ir::Node& node, const Code& value, const Code& count) {
  if (!count.range.within({0, 8 * size_of(node.type) - 1})) {
    return call(library_.function(node.op, node.type), {value, count}, node.type);
  }
  const std::string_view symbol = ir::info(node.op).spelling;
  if (node.op == Op::Shl && (ir::may_wrap(node) || value.range.low < 0)) {
    const Scalar type = unsigned_like(promoted(node.type));
    return as(infix(as(value, type), symbol, count, type), node.type);
  }
  const Scalar natural = promoted(value.type);
  if (node.range.fits(natural) && count.range.high < 8 * size_of(natural)) return infix(value, symbol, count, natural);
  return infix(as(value, promoted(node.type)), symbol, count, promoted(node.type));
}

Code Arithmetic::convert(const ir::Node& node, const Code& value) {
  const Scalar from = node.operands[0]->type;
  if (node.type == Scalar::Bool) {
    return infix(from == Scalar::Float16 ? as(value, Scalar::Float32) : value, "!=", integer(0, Scalar::Int32),
                 node.type);
  }
  if (is_float(node.type)) return as(value, node.type);
  if (is_float(from)) {
    const Scalar source = std::max(from, Scalar::Float32);
    const Scalar wide = std::max(node.type, is_signed(node.type) ? Scalar::Int16 : Scalar::UInt16);
    return as(call(library_.routine(cat("to_", name_of(wide)), source), {as(value, source)}, wide), node.type);
  }
  const bool can_wait = value.range.fits(node.type) && size_of(value.type) <= size_of(promoted(node.type));
  return can_wait ? value : as(value, node.type);
}

Code Arithmetic::bitcast(const Code& value, Scalar from, Scalar to) {
  if (is_float(to)) return call(library_.routine("from_bits", to), {value}, to);
  return as(is_float(from) ? call(library_.routine("to_bits", from), {value}, signed_like(from)) : value, to);
}

}  // namespace lanewise::c
