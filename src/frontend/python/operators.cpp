#include "frontend/python/operators.h"

#include <cmath>

#include "frontend/python/advice.h"
#include "frontend/python/complex.h"
#include "frontend/python/conversion.h"
#include "frontend/python/encodings/narrow_floats.h"
#include "frontend/python/encodings/text.h"
#include "frontend/python/encodings/times.h"
#include "frontend/python/promotion.h"
#include "frontend/python/sequences.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

using syntax::Operator;

/// Beyond this exponent numba leaves a float's power to the maths library.
constexpr int64_t kMaxSquaredExponent = 0x10000;

[[noreturn]] void refuse(Builder& builder, Operator op, const Value& left, const Value& right) {
  builder.fail(cat("cannot apply '", symbol(op), "' to ", describe(left.type), " and ", describe(right.type)),
               advice_for_operands(op, left.type, right.type));
}

Op instruction(Operator op) {
  switch (op) {
    case Operator::Add: return Op::Add;
    case Operator::Subtract: return Op::Sub;
    case Operator::Multiply: return Op::Mul;
    case Operator::Divide: return Op::Div;
    case Operator::FloorDivide: return Op::FloorDiv;
    case Operator::Modulo: return Op::Mod;
    case Operator::ShiftLeft: return Op::Shl;
    case Operator::ShiftRight: return Op::Shr;
    case Operator::BitAnd: return Op::And;
    case Operator::BitOr: return Op::Or;
    case Operator::BitXor: return Op::Xor;
    case Operator::Equal: return Op::Eq;
    case Operator::NotEqual: return Op::Ne;
    case Operator::Less: return Op::Lt;
    case Operator::LessEqual: return Op::Le;
    case Operator::Greater: return Op::Gt;
    case Operator::GreaterEqual: return Op::Ge;
    default: return Op::Pow;
  }
}

/// Whether `0 <= value < limit`, by one comparison of their bits. It may also hold if both are NaN.
Expr is_below(const Expr& value, const Expr& limit) {
  const Scalar bits = value->type == Scalar::Float32 ? Scalar::UInt32 : Scalar::UInt64;
  return lt(ir::bitcast(value, bits), ir::bitcast(limit, bits));
}

/// The quotient as CPython rounds it, which shows once it has about as many digits as the type.
Expr floored_quotient(Builder& builder, const Expr& x, const Expr& y, const Expr& rest, const Expr& steps_down) {
  const Expr zero = like(x, 0), one = like(x, 1);
  const Expr quotient = builder.share((x - compute(Op::CopySign, rest, x)) / y - select(steps_down, one, zero));
  const Expr floor = builder.share(compute(Op::Floor, quotient));
  const Expr nearest = select(gt(quotient - floor, like(x, 0.5)), floor + one, floor);
  return select(is_zero(y), x / y, select(is_zero(quotient), compute(Op::CopySign, zero, x / y), nearest));
}

/// Python's `//` or `%` on floats: the remainder has the divisor's sign.
///
/// The fused `|x| - times * |y|` is exactly `fmod(|x|, |y|)` whenever it lands in `[0, |y|)`, and adding `|y|` is exact
/// if the quotient was rounded up to the next integer. So the library, which is slow, is needed only for a quotient
/// with more digits than the type holds, and for operands that are not finite.
Expr floored_division(Builder& builder, Operator op, Expr x, Expr y) {
  y = builder.share(y);
  x = builder.share(x);
  const bool is_single = x->type == Scalar::Float32;
  const Expr dividend = absolute(x), divisor = absolute(y);
  const Expr times = builder.share(compute(Op::Floor, dividend / divisor));
  const Expr rest = builder.variables(x->type).real();
  builder.assign(rest, compute(Op::Fma, -times, divisor, dividend));
  const auto mend_rest = [&] {
    builder.assign(rest, select(is_negative(rest), rest + divisor, rest));
    builder.when(negation(is_below(rest, divisor)),
                 [&] { builder.assign(rest, compute(Op::Fmod, dividend, divisor)); });
  };
  const Scalar bits = is_single ? Scalar::Int32 : Scalar::Int64;
  const Expr signs_differ = is_negative(compute(Op::Xor, ir::bitcast(x, bits), ir::bitcast(y, bits)));
  const Expr steps_down = signs_differ & ne(rest, like(x, 0));
  if (op == Operator::Modulo) {
    builder.when(negation(is_below(rest, divisor)), mend_rest);
    return compute(Op::CopySign, select(steps_down, divisor - rest, rest), y);
  }
  const Expr quotient = builder.variables(x->type).real();
  builder.assign(quotient, select(signs_differ, -select(steps_down, times + like(x, 1), times), times));
  builder.when(negation(is_below(rest, divisor) & lt(times, like(x, is_single ? 0x1p21 : 0x1p50))), [&] {
    mend_rest();
    builder.assign(quotient, floored_quotient(builder, x, y, rest, steps_down));
  });
  return quotient;
}

Expr constant_power(Builder& builder, Expr base, ir::Wide exponent) {
  Expr result;
  for (; exponent > 1; exponent >>= 1) {
    base = builder.share(base);
    if ((exponent & 1) != 0) result = result ? result * base : base;
    base = base * base;
  }
  return exponent == 0 ? like(base, 1) : result ? result * base : base;
}

Expr variable_power(Builder& builder, const Expr& base, const Expr& exponent) {
  const Expr count = ir::convert(is_signed(exponent->type) ? absolute(exponent) : exponent, Scalar::UInt64);
  const std::optional<ir::Wide> known = is_integer(base->type) ? builder.integer(base) : std::nullopt;
  if (known == -1) return select(is_zero(exponent & like(exponent, 1)), like(base, 1), like(base, -1));
  if (known == 2 && size_of(base->type) == 8) return compute(Op::Shl, like(base, 1), ir::convert(count, base->type));
  const Expr result = builder.variables(base->type).real();
  const Expr square = builder.variables(base->type).real();
  const Expr bits = builder.variables(Scalar::UInt64).real();
  builder.assign(result, like(base, 1));
  builder.assign(square, base);
  builder.assign(bits, count);
  builder.emit(ir::While{ne(bits, like(bits, 0)), builder.collect([&] {
                           builder.assign(result, select(is_zero(bits & like(bits, 1)), result, result * square));
                           builder.assign(square, square * square);
                           builder.assign(bits, compute(Op::Shr, bits, like(bits, 1)));
                         })});
  return result;
}

Value real_arithmetic(Builder& builder, Operator op, const Expr& x, Expr y) {
  if (op == Operator::Power && is_integer(y->type)) return number(integer_power(builder, x, y));
  const bool floors = op == Operator::FloorDivide || op == Operator::Modulo;
  if (builder.checks_division() && (floors || op == Operator::Divide)) {
    y = builder.share(y);
    builder.check_division(is_zero(y), op == Operator::Modulo ? "modulo by zero" : "division by zero");
  }
  return number(floors && is_float(x->type) ? floored_division(builder, op, x, y) : compute(instruction(op), x, y));
}

std::optional<Value> combine_sequences(Builder& builder, Operator op, const Value& left, const Value& right) {
  if (op == Operator::Add && left.type.is<Text>() && right.type.is<Text>()) {
    return joined_text(left.type.as<Text>()->text + right.type.as<Text>()->text);
  }
  if (op == Operator::Add && left.type.as(Form::Tuple) && right.type.as(Form::Tuple)) {
    std::vector<Value> items = items_of(left);
    for (Value& item : items_of(right)) items.push_back(std::move(item));
    return checked_tuple(builder, std::move(items));
  }
  if (op == Operator::Multiply && right.type.as(Form::Tuple) && left.type.is<Scalar>())
    return combine_sequences(builder, op, right, left);
  if (op == Operator::Multiply && left.type.as(Form::Tuple) && right.type.is<Scalar>()) {
    const std::optional<ir::Wide> copies = builder.required_integer(right.real());
    if (!copies) builder.fail("a tuple can only be repeated a constant number of times");
    const std::vector<Value> once = items_of(builder.share(left));
    std::vector<Value> items;
    for (ir::Wide k = 0; k < *copies && !once.empty() && items.size() <= kMaxTupleItems; ++k)
      items.insert(items.end(), once.begin(), once.end());
    return checked_tuple(builder, std::move(items));
  }
  return std::nullopt;
}

Value encoded_arithmetic(Builder& builder, Operator op, const Value& left, const Value& right) {
  const Value a = numeric(builder, left), b = numeric(builder, right);
  if (!a.type.is<Scalar>() || !b.type.is<Scalar>() || !operand_types(op, a.scalar(), b.scalar())) {
    if (std::optional<Value> time = time_arithmetic(builder, op, a, b)) return std::move(*time);
    refuse(builder, op, left, right);
  }
  const Value result = binary(builder, op, a, b);
  const bool rounds = op <= Operator::Divide && stays_bfloat16(left.type, right.type);
  return rounds ? to_bfloat16(builder, result.real(), Rounding::Nearest) : result;
}

/// Whether comparing in `type` gives what comparing in a wider type would, because `value` is one of its constants.
bool is_exactly(const Value& value, Scalar type) {
  if (is_complex(value.scalar()) || value.real()->op != Op::Constant || is_complex(type) || type == Scalar::Bool) {
    return false;
  }
  constexpr ir::Wide kExactInFloat64 = ir::Wide{1} << 53;
  const std::optional<ir::Wide> whole = ir::integer_value(value.real());
  if (whole && (*whole >= kExactInFloat64 || *whole <= -kExactInFloat64)) return false;
  if (is_integer(type)) return whole && ir::Interval::of(type).contains(*whole);
  const double exact = whole ? static_cast<double>(*whole) : value.real()->real;
  return ir::real_constant(type, exact)->real == exact;
}

Expr compare_numbers(Builder& builder, Operator op, const Value& left, const Value& right) {
  const std::optional<Overload> types = operand_types(op, left.scalar(), right.scalar());
  if (!types) refuse(builder, op, left, right);
  Scalar type = is_exactly(right, left.scalar())   ? left.scalar()
                : is_exactly(left, right.scalar()) ? right.scalar()
                                                   : types->front();
  if (type == Scalar::Bool && op != Operator::Equal && op != Operator::NotEqual) type = Scalar::Int32;
  const Value x = convert(builder, left, type), y = convert(builder, right, type);
  Expr real = compute(instruction(op), x.real(), y.real());
  if (!is_complex(type)) return real;
  return op == Operator::Equal ? both(real, eq(x.imag(), y.imag())) : either(real, ne(x.imag(), y.imag()));
}

Expr compare_tuples(Builder& builder, Operator op, const Value& left, const Value& right) {
  const bool ordered = op != Operator::Equal;
  const std::vector<Value> xs = items_of(ordered ? builder.share(left) : left);
  const std::vector<Value> ys = items_of(ordered ? builder.share(right) : right);
  const auto length = [](const auto& items) { return ir::int64(static_cast<int64_t>(items.size())); };
  Expr result = compute(instruction(op), length(xs), length(ys));
  for (size_t k = std::min(xs.size(), ys.size()); k-- > 0;) {
    const Expr equal = compare(builder, Operator::Equal, xs[k], ys[k]);
    if (k % kMaxChainLength == kMaxChainLength - 1) result = builder.share(result);
    result = select(equal, result, ordered ? compare(builder, op, xs[k], ys[k]) : ir::boolean(false));
  }
  return result;
}

Expr is_none(const Value& value) {
  return value.type.as(Form::Optional) ? negation(value.parts[0]) : ir::boolean(value.type.is<NoneType>());
}

/// Whether both are None, or neither is and their values are `alike`.
Expr compare_optionals(const Value& left, const Value& right, const auto& alike) {
  const auto inside = [](const Value& value) { return value.type.as(Form::Optional) ? items_of(value)[1] : value; };
  return select(is_none(left), is_none(right), both(negation(is_none(right)), alike(inside(left), inside(right))));
}

/// Python calls them unequal whatever the number, and numba refuses them. Whoever writes this means the value.
void refuse_member_beside_number(Builder& builder, const Value& left, const Value& right) {
  const Object *first = enumeration_of(left.type), *second = enumeration_of(right.type);
  if ((first != nullptr) == (second != nullptr) || (first ? first : second)->role == Object::Role::MixedEnumeration)
    return;
  builder.fail(cat(describe(left.type), " is never equal to ", describe(right.type)),
               "compare the member's .value, or use an IntEnum; a signature turns a member into its value");
}

bool are_of_two_enumerations(const Value& left, const Value& right) {
  const Object *first = enumeration_of(left.type), *second = enumeration_of(right.type);
  return first && second && *first != *second;
}

Expr identical(Builder& builder, const Value& left, const Value& right) {
  if (left.type.is<NoneType>()) return is_none(right);
  if (right.type.is<NoneType>()) return is_none(left);
  if (left.type.as(Form::Optional) || right.type.as(Form::Optional)) {
    return compare_optionals(left, right, [&](const Value& a, const Value& b) { return identical(builder, a, b); });
  }
  if (left.type.as(Form::Choice) || right.type.as(Form::Choice)) {
    const std::optional<ValueType> type = unify(left.type, right.type);
    if (!type) refuse(builder, Operator::Is, left, right);
    return eq(convert(builder, left, *type).parts[0], convert(builder, right, *type).parts[0]);
  }
  refuse_member_beside_number(builder, left, right);
  if (left.parts.empty() || right.parts.empty()) return ir::boolean(left.type == right.type);
  if (are_of_two_enumerations(left, right)) return ir::boolean(false);
  // A signature turns a member of an enumeration into its value, which may be a tuple.
  if (left.type.as(Form::Member) || right.type.as(Form::Member) || left.type.as(Form::Tuple))
    return compare(builder, Operator::Equal, left, right);
  if (!left.type.is<Scalar>() || !right.type.is<Scalar>()) refuse(builder, Operator::Is, left, right);
  return left.type == right.type ? compare(builder, Operator::Equal, left, right) : ir::boolean(false);
}

Expr contains(Builder& builder, const Value& container, const Value& wanted) {
  if (container.type.is<Text>() && wanted.type.is<Text>())
    return ir::boolean(container.type.as<Text>()->text.find(wanted.type.as<Text>()->text) != std::string::npos);
  const Value sought = builder.share(wanted);
  if (container.type.as(Form::Tuple)) {
    Expr found = ir::boolean(false);
    for (const Value& item : items_of(container)) {
      found = builder.steady(either(found, compare(builder, Operator::Equal, sought, item)));
    }
    return found;
  }
  if (container.type.as(Form::Range) && sought.type.is<Scalar>() && is_integral(sought.scalar())) {
    const std::vector<Expr> range = builder.share(container).parts;
    const auto wide = [](const Expr& value) { return ir::convert(value, Scalar::Int64); };
    const Expr x = wide(sought.real()), start = wide(range[0]), stop = wide(range[1]), step = wide(range[2]);
    const Expr within = select(is_negative(step), both(ge(start, x), gt(x, stop)), both(ge(x, start), lt(x, stop)));
    return both(within, is_zero(compute(Op::Mod, x - start, step)));
  }
  const Value items = builder.share(container.type.is<ArrayType>() ? compound(Form::Flat, {container}) : container);
  const Expr found = builder.variables(Scalar::Bool).real();
  builder.assign(found, ir::boolean(false));
  builder.repeat(length_of(builder, items), [&](const Expr& index) {
    builder.assign(found, either(found, compare(builder, Operator::Equal, sought, item_at(builder, items, index))));
  });
  return found;
}

}  // namespace

Expr integer_power(Builder& builder, const Expr& base, const Expr& exponent) {
  const std::optional<ir::Wide> known = builder.integer(exponent);
  const bool is_small = known && *known <= kMaxSquaredExponent && *known >= -kMaxSquaredExponent;
  if (is_small && *known >= 0) return constant_power(builder, base, *known);

  const Expr x = builder.share(base), n = known ? builder.folded(exponent) : builder.share(exponent);
  const Expr magnitude = is_small ? constant_power(builder, x, -*known) : variable_power(builder, x, n);
  const Expr inverts = is_signed(n->type) ? is_negative(n) : ir::boolean(false);
  if (is_integer(x->type)) {
    builder.check_division(both(inverts, is_zero(x)), "0 cannot be raised to a negative power");
    const Expr of_zero = ir::constant(x->type, std::numeric_limits<int64_t>::min());
    const Expr inverse = select(is_zero(x), of_zero, select(eq(absolute(x), like(x, 1)), magnitude, like(x, 0)));
    return select(inverts, inverse, magnitude);
  }
  Expr squared = select(inverts, like(x, 1) / magnitude, magnitude);
  if (is_small) return squared;
  const Expr real_exponent = ir::convert(n, Scalar::Float64);
  const Expr by_library = ir::convert(compute(Op::Pow, ir::convert(x, Scalar::Float64), real_exponent), x->type);
  return select(gt(absolute(real_exponent), like(real_exponent, kMaxSquaredExponent)), by_library, squared);
}

Value unary(Builder& builder, Operator op, const Value& operand) {
  if (op == Operator::Not) return number(negation(truth(builder, operand)));
  Value value = plain(builder, operand);
  const std::optional<ir::TimeFormat> time = format_of<ir::TimeFormat>(value.type);
  if (op != Operator::Invert && (is_bfloat16(value.type) || (time && !time->is_date)))
    return op == Operator::Plus ? value : Value{value.type, {-value.real()}};
  if (op != Operator::Invert) value = numeric(builder, std::move(value));
  if (const Object* flags = enumeration_of(operand.type);
      flags && flags->role == Object::Role::FlagEnumeration && op == Operator::Invert) {
    const Value all = builder.program.host.all_flags(*flags);
    return compound(Form::Member, {binary(builder, Operator::BitXor, value, all), {*flags}});
  }
  if (!value.type.is<Scalar>() || (op == Operator::Invert && !is_integral(value.scalar()))) {
    builder.fail(cat("cannot apply '", symbol(op), "' to ", describe(value.type)));
  }
  if (op == Operator::Invert && value.scalar() == Scalar::Bool) return number(negation(value.real()));
  // numba applies the operator in the operand's own type and widens the result, which shows in unsigned ones.
  if (value.scalar() == Scalar::Bool) value = convert(builder, value, Scalar::Int64);
  if (op != Operator::Plus) {
    for (Expr& part : value.parts) part = compute(op == Operator::Invert ? Op::Not : Op::Neg, part);
  }
  return is_integer(value.scalar()) ? convert(builder, value, widened(value.scalar())) : value;
}

Value binary(Builder& builder, Operator op, const Value& left, const Value& right) {
  const Value a = plain(builder, left), b = plain(builder, right);
  if (const Object* flags = enumeration_of(left.type); flags && flags->role == Object::Role::FlagEnumeration &&
                                                       left.type == right.type && op >= Operator::BitAnd &&
                                                       op <= Operator::BitXor) {
    return compound(Form::Member, {binary(builder, op, a, b), {*flags}});
  }
  if (std::optional<Value> combined = combine_sequences(builder, op, a, b)) return std::move(*combined);
  if (a.type.as(Form::Encoded) || b.type.as(Form::Encoded)) return encoded_arithmetic(builder, op, a, b);
  const auto types =
      a.type.is<Scalar>() && b.type.is<Scalar>() ? operand_types(op, a.scalar(), b.scalar()) : std::nullopt;
  if (!types) refuse(builder, op, a, b);
  const Value x = convert(builder, a, (*types)[0]), y = convert(builder, b, (*types)[1]);
  return is_complex(x.scalar()) ? complex_arithmetic(builder, op, x, y)
                                : real_arithmetic(builder, op, x.real(), y.real());
}

Expr compare(Builder& builder, Operator op, const Value& left, const Value& right) {
  if (op == Operator::Is) return identical(builder, left, right);
  if (op == Operator::IsNot) return negation(identical(builder, left, right));
  if (op == Operator::In) return contains(builder, plain(builder, right), left);
  if (op == Operator::NotIn) return negation(contains(builder, plain(builder, right), left));

  const bool tests_equality = op == Operator::Equal || op == Operator::NotEqual;
  const auto answer = [&](const Expr& equal) { return op == Operator::Equal ? equal : negation(equal); };
  if (tests_equality) {
    if (left.type.is<NoneType>() || right.type.is<NoneType>()) return answer(identical(builder, left, right));
    if (left.type.as(Form::Optional) || right.type.as(Form::Optional)) {
      return answer(compare_optionals(
          left, right, [&](const Value& a, const Value& b) { return compare(builder, Operator::Equal, a, b); }));
    }
    if (left.type.as(Form::Choice) || right.type.as(Form::Choice)) return answer(identical(builder, left, right));
    refuse_member_beside_number(builder, left, right);
    const auto is_mixed_in = [](const Value& member) {
      return enumeration_of(member.type)->role == Object::Role::MixedEnumeration;
    };
    if (are_of_two_enumerations(left, right) && !(is_mixed_in(left) && is_mixed_in(right)))
      return answer(ir::boolean(false));
  }
  const Value a = numeric(builder, left), b = numeric(builder, right);
  if (a.type.is<Scalar>() && b.type.is<Scalar>()) return compare_numbers(builder, op, a, b);
  if (a.type.as(Form::Encoded) || b.type.as(Form::Encoded)) {
    if (const std::optional<Expr> result = compare_times(builder, op, a, b)) return *result;
    if (const std::optional<Expr> result = compare_texts(builder, op, a, b)) return *result;
    refuse(builder, op, a, b);
  }
  if (a.type.as(Form::Tuple) && b.type.as(Form::Tuple)) {
    return tests_equality ? answer(compare_tuples(builder, Operator::Equal, a, b)) : compare_tuples(builder, op, a, b);
  }
  if (!tests_equality || !a.parts.empty() || a.type.index() != b.type.index()) refuse(builder, op, a, b);
  return answer(ir::boolean(a.type == b.type));
}

}  // namespace lanewise::frontend
