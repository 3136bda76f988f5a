#include "frontend/cuda/wide_integers.h"

namespace lanewise::frontend::cuda {

using namespace ir;

namespace {

Expr word(Wide value) { return constant(Scalar::UInt64, value); }
Expr as_word(const Expr& value) { return convert(value, Scalar::UInt64); }
Expr is_negative(const Words& value, bool is_signed) {
  return is_signed ? make(Op::Lt, {convert(value.high, Scalar::Int64), int64(0)}) : boolean(false);
}

}  // namespace

Words WideIntegers::load_words(const Value& place) {
  return {load(Scalar::UInt64, place), load(Scalar::UInt64, place.part(8))};
}

void WideIntegers::store_words(const Value& place, const Words& value) {
  store(place, value.low);
  store(place.part(8), value.high);
}

Words WideIntegers::negate_if(const Expr& condition, const Words& value) {
  const Expr ones = share(make(Op::Neg, {as_word(condition)}));
  const Words mask = {ones, ones};
  return compute(clang::BO_Sub, compute(clang::BO_Xor, value, mask, false), mask, false);
}

Words WideIntegers::widen(const Expr& value) {
  const Expr given = share(value);
  const Expr is_below_zero = make(Op::Lt, {given, constant(given->type, 0)});
  if (!is_float(given->type)) return words(as_word(given), make(Op::Neg, {as_word(is_below_zero)}));
  const Expr size = share(make(Op::Abs, {convert(given, Scalar::Float64)}));
  const Expr high = share(make(Op::Trunc, {make(Op::RoundedMul, {size, real_constant(Scalar::Float64, 0x1p-64)})}));
  const Expr low = make(Op::Fma, {high, real_constant(Scalar::Float64, -0x1p64), size});
  return negate_if(is_below_zero, words(as_word(low), as_word(high)));
}

Expr WideIntegers::narrow(const Words& value, bool is_signed, Scalar type) {
  if (type == Scalar::Bool) return convert(make(Op::Or, {value.low, value.high}), type);
  if (!is_float(type)) return convert(value.low, type);
  // The top 64 bits round as the whole does, if the last of them stands for all that were dropped.
  const Expr negative = share(is_negative(value, is_signed));
  const Words size = negate_if(negative, value);
  const Expr dropped = share(make(Op::Sub, {word(64), make(Op::LeadingZeros, {size.high})}));
  const Expr lost = convert(make(Op::Shl, {size.low, make(Op::Sub, {word(64), dropped})}), Scalar::Bool);
  const Expr top = make(Op::Or, {shift(false, size, dropped, false).low, as_word(lost)});
  const Expr real = share(make(
      Op::Ldexp, {convert(top, type == Scalar::Float32 ? type : Scalar::Float64), convert(dropped, Scalar::Int32)}));
  return convert(make(Op::Select, {negative, make(Op::Neg, {real}), real}), type);
}

/// A shift of a word by 64 or more, or by a negative count, leaves nothing.
Words WideIntegers::shift(bool is_left, const Words& value, const Expr& count, bool is_signed) {
  const Expr rest = share(make(Op::Sub, {word(64), count})), beyond = share(make(Op::Sub, {count, word(64)}));
  const auto up = [](const Expr& part, const Expr& by) { return make(Op::Shl, {part, by}); };
  const auto down = [&](const Expr& by) {
    const Scalar type = is_signed ? Scalar::Int64 : Scalar::UInt64;
    return as_word(make(Op::Shr, {convert(value.high, type), convert(by, type)}));
  };
  const Expr is_short = make(Op::Lt, {count, word(64)});
  if (is_left) {
    const Expr both = make(Op::Or, {up(value.high, count), make(Op::Shr, {value.low, rest})});
    return words(up(value.low, count), make(Op::Select, {is_short, both, up(value.low, beyond)}));
  }
  const Expr both = make(Op::Or, {make(Op::Shr, {value.low, count}), up(value.high, rest)});
  return words(make(Op::Select, {is_short, both, down(beyond)}), down(count));
}

/// Long division, a bit at a time. The quotient comes in at the bottom as the dividend leaves at the top.
Words WideIntegers::divide_words(bool wants_remainder, const Words& dividend, const Words& divisor, bool is_signed) {
  const Words start = negate_if(is_negative(dividend, is_signed), dividend),
              by = negate_if(is_negative(divisor, is_signed), divisor);
  const Words quotient = {hold(start.low), hold(start.high)}, rest = {hold(word(0)), hold(word(0))};
  repeat(int64(128), [&](const Expr& /*index*/) {
    const auto top_bit = [](const Words& value) { return make(Op::Shr, {value.high, word(63)}); };
    const Words doubled = shift(true, rest, word(1), false), moved = shift(true, quotient, word(1), false);
    const Words taken = words(make(Op::Or, {doubled.low, top_bit(quotient)}), doubled.high);
    const Expr fits =
        share(make(Op::Or, {convert(top_bit(rest), Scalar::Bool), compare(clang::BO_GE, taken, by, false)}));
    const Words less = compute(clang::BO_Sub, taken, by, false);
    assign(rest.low, make(Op::Select, {fits, less.low, taken.low}));
    assign(rest.high, make(Op::Select, {fits, less.high, taken.high}));
    assign(quotient.low, make(Op::Or, {moved.low, as_word(fits)}));
    assign(quotient.high, moved.high);
  });
  if (wants_remainder) return negate_if(is_negative(dividend, is_signed), rest);
  return negate_if(make(Op::Ne, {is_negative(dividend, is_signed), is_negative(divisor, is_signed)}), quotient);
}

Words WideIntegers::compute(clang::BinaryOperatorKind kind, const Words& a, const Words& b, bool is_signed) {
  const auto each = [&](Op op) { return words(make(op, {a.low, b.low}), make(op, {a.high, b.high})); };
  switch (kind) {
    case clang::BO_And: return each(Op::And);
    case clang::BO_Or: return each(Op::Or);
    case clang::BO_Xor: return each(Op::Xor);
    case clang::BO_Add: {
      const Words sum = each(Op::Add);
      return words(sum.low, make(Op::Add, {sum.high, as_word(make(Op::Lt, {sum.low, a.low}))}));
    }
    case clang::BO_Sub: {
      const Words difference = each(Op::Sub);
      return words(difference.low, make(Op::Sub, {difference.high, as_word(make(Op::Lt, {a.low, b.low}))}));
    }
    case clang::BO_Mul: {
      const Expr across = make(Op::Add, {make(Op::Mul, {a.low, b.high}), make(Op::Mul, {a.high, b.low})});
      return words(make(Op::Mul, {a.low, b.low}), make(Op::Add, {make(Op::MulHigh, {a.low, b.low}), across}));
    }
    case clang::BO_Shl:
    case clang::BO_Shr: return shift(kind == clang::BO_Shl, a, b.low, is_signed);
    default: return divide_words(kind == clang::BO_Rem, a, b, is_signed);
  }
}

Expr WideIntegers::compare(clang::BinaryOperatorKind kind, const Words& a, const Words& b, bool is_signed) {
  if (kind == clang::BO_GT || kind == clang::BO_LE)
    return compare(clang::BinaryOperator::reverseComparisonOp(kind), b, a, is_signed);
  if (kind == clang::BO_GE || kind == clang::BO_NE)
    return make(Op::Not, {compare(clang::BinaryOperator::negateComparisonOp(kind), a, b, is_signed)});
  const Expr tops_agree = make(Op::Eq, {a.high, b.high});
  if (kind == clang::BO_EQ) return make(Op::And, {tops_agree, make(Op::Eq, {a.low, b.low})});
  const Scalar type = is_signed ? Scalar::Int64 : Scalar::UInt64;
  return make(Op::Select,
              {tops_agree, make(Op::Lt, {a.low, b.low}), make(Op::Lt, {convert(a.high, type), convert(b.high, type)})});
}

}  // namespace lanewise::frontend::cuda
