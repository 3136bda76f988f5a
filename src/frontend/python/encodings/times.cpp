#include "frontend/python/encodings/times.h"

#include <array>

#include "frontend/python/conversion.h"
#include "frontend/python/operators.h"
#include "frontend/python/promotion.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

using ir::TimeFormat;
using ir::TimeUnit;
using syntax::Operator;

/// The Gregorian calendar repeats after 400 years. With years that start in March, a leap day is the last of its year.
constexpr int64_t kDaysInEra = 146'097, kDaysFromMarchOfYear0To1970 = 719'468, kMonthsFromMarchOfYear0To1970 = 23'638;

Expr not_a_time() { return ir::int64(std::numeric_limits<int64_t>::min()); }
Expr over(const Expr& count, int64_t divisor) { return compute(Op::FloorDiv, count, ir::int64(divisor)); }
Expr multiplied(const Expr& count, int64_t factor) { return count * ir::int64(factor); }
bool is_of_calendar(TimeUnit unit) { return unit == TimeUnit::Years || unit == TimeUnit::Months; }
Value time_value(TimeFormat format, Expr count) { return {encoded_type(format), {std::move(count)}}; }

std::optional<TimeFormat> as_time(const ValueType& type) {
  if (type.is<Scalar>() && is_integral(*type.as<Scalar>())) return TimeFormat{false, TimeUnit::Generic};
  return format_of<TimeFormat>(type);
}

Expr days_before(const Expr& year) { return multiplied(year, 365) + over(year, 4) - over(year, 100) + over(year, 400); }

Expr days_from_months(Builder& builder, const Expr& since_1970) {
  const Expr months = builder.share(since_1970 + ir::int64(kMonthsFromMarchOfYear0To1970));
  const Expr year = builder.share(over(months, 12)), month = months - multiplied(year, 12);
  return days_before(year) + over(multiplied(month, 153) + ir::int64(2), 5) - ir::int64(kDaysFromMarchOfYear0To1970);
}

Expr months_from_days(Builder& builder, const Expr& since_1970) {
  const Expr days = builder.share(since_1970 + ir::int64(kDaysFromMarchOfYear0To1970));
  const Expr era = builder.share(over(days, kDaysInEra)), day = builder.share(days - multiplied(era, kDaysInEra));
  const Expr year = builder.share(over(day - over(day, 1460) + over(day, 36'524) - over(day, kDaysInEra - 1), 365));
  const Expr month = over(multiplied(day - days_before(year), 5) + ir::int64(2), 153);
  return multiplied(multiplied(era, 400) + year, 12) + month - ir::int64(kMonthsFromMarchOfYear0To1970);
}

Expr rescaled(Builder& builder, const Expr& count, TimeUnit from, TimeUnit to) {
  using enum TimeUnit;
  if (from == to || from == Generic) return count;
  if (is_of_calendar(from) && !is_of_calendar(to))
    return rescaled(builder, days_from_months(builder, rescaled(builder, count, from, Months)), Days, to);
  if (is_of_calendar(to) && !is_of_calendar(from))
    return rescaled(builder, months_from_days(builder, rescaled(builder, count, from, Days)), Months, to);
  // How many of each unit make the one before it.
  constexpr std::array<int64_t, 14> kSteps = {0, 0, 12, 0, 7, 24, 60, 60, 1000, 1000, 1000, 1000, 1000, 1000};
  int64_t factor = 1;
  for (int unit = static_cast<int>(std::min(from, to)) + 1; unit <= static_cast<int>(std::max(from, to)); ++unit) {
    if (__builtin_mul_overflow(factor, kSteps[unit], &factor))
      builder.fail("these units of time are too far apart for an int64", "convert one of the arrays with astype");
  }
  return from < to ? multiplied(count, factor) : over(count, factor);
}

/// Two times, as counts of their common unit.
struct TimePair {
  TimeFormat left, right;
  TimeUnit unit;
  Expr x, y, has_nat;

  static std::optional<TimePair> of(Builder& builder, const Value& a, const Value& b) {
    const std::optional<TimeFormat> left = as_time(a.type), right = as_time(b.type);
    const std::optional<TimeUnit> unit = left && right ? common_unit(*left, *right) : std::nullopt;
    if (!unit) return std::nullopt;
    const Expr x = builder.share(ir::convert(a.real(), Scalar::Int64));
    const Expr y = builder.share(ir::convert(b.real(), Scalar::Int64));
    return TimePair{*left,
                    *right,
                    *unit,
                    builder.share(rescaled(builder, x, left->unit, *unit)),
                    builder.share(rescaled(builder, y, right->unit, *unit)),
                    eq(x, not_a_time()) | eq(y, not_a_time())};
  }

  Value result(bool is_date, const Expr& count) const {
    return time_value({is_date, unit}, select(has_nat, not_a_time(), count));
  }
};

/// A timedelta times or over a number. The result is truncated, even for `//`, as in NumPy.
Value scaled_time(Builder& builder, bool divides, const Value& time, const Expr& given) {
  const Expr count = builder.share(time.real());
  const Expr factor = builder.share(ir::convert(given, is_float(given->type) ? Scalar::Float64 : Scalar::Int64));
  Expr fails = eq(count, not_a_time()), result;
  if (is_float(factor->type)) {
    const Expr real = ir::convert(count, Scalar::Float64),
               exact = builder.share(divides ? real / factor : real * factor);
    fails = fails | negation(lt(absolute(exact), like(exact, 0x1p63)));
    result = ir::convert(exact, Scalar::Int64);
  } else if (divides) {
    const Expr size = builder.share(compute(Op::FloorDiv, absolute(count), absolute(factor)));
    fails = fails | is_zero(factor);
    result = select(eq(is_negative(count), is_negative(factor)), size, -size);
  } else {
    result = count * factor;
  }
  return {time.type, {select(fails, not_a_time(), result)}};
}

}  // namespace

std::optional<TimeUnit> common_unit(TimeFormat a, TimeFormat b) {
  if (a.unit > b.unit) std::swap(a, b);
  if (!a.is_date && is_of_calendar(a.unit) && !is_of_calendar(b.unit)) return std::nullopt;
  return b.unit;
}

Expr is_not_a_time(const Value& time) { return eq(time.real(), not_a_time()); }

std::optional<Value> convert_time(Builder& builder, const Value& value, TimeFormat format) {
  const std::optional<TimeFormat> given = as_time(value.type);
  if (!given || (given->is_date != format.is_date && !value.type.is<Scalar>())) return std::nullopt;
  if (given->unit == TimeUnit::Generic) return time_value(format, ir::convert(value.real(), Scalar::Int64));
  if (format.unit == TimeUnit::Generic ||
      (!format.is_date && is_of_calendar(given->unit) != is_of_calendar(format.unit)))
    return std::nullopt;
  const Value time = builder.share(value);
  return time_value(format,
                    select(is_not_a_time(time), time.real(), rescaled(builder, time.real(), given->unit, format.unit)));
}

std::optional<Value> time_arithmetic(Builder& builder, Operator op, const Value& left, const Value& right) {
  const bool divides = op == Operator::Divide || op == Operator::FloorDivide;
  if (left.type.is<Scalar>() && right.type.is<Scalar>()) return std::nullopt;
  if (op == Operator::Multiply && left.type.is<Scalar>()) return time_arithmetic(builder, op, right, left);
  if ((op == Operator::Multiply || divides) && right.type.is<Scalar>()) {
    const std::optional<TimeFormat> format = format_of<TimeFormat>(left.type);
    if (!format || format->is_date || is_complex(right.scalar())) return std::nullopt;
    return scaled_time(builder, divides, left, right.real());
  }
  const std::optional<TimePair> pair = TimePair::of(builder, left, right);
  if (!pair) return std::nullopt;
  const bool from_date = pair->left.is_date, of_date = pair->right.is_date;
  if (op == Operator::Add && !(from_date && of_date)) return pair->result(from_date || of_date, pair->x + pair->y);
  if (op == Operator::Subtract && (from_date || !of_date)) return pair->result(from_date != of_date, pair->x - pair->y);
  if (from_date || of_date || left.type.is<Scalar>() || right.type.is<Scalar>()) return std::nullopt;
  if (op == Operator::Modulo)
    return pair->result(false, select(is_zero(pair->y), not_a_time(), compute(Op::Mod, pair->x, pair->y)));
  if (op == Operator::FloorDivide)
    return number(select(pair->has_nat, ir::int64(0), compute(Op::FloorDiv, pair->x, pair->y)));
  if (op != Operator::Divide) return std::nullopt;
  const Expr ratio = ir::convert(pair->x, Scalar::Float64) / ir::convert(pair->y, Scalar::Float64);
  return number(select(pair->has_nat, like(ratio, std::numeric_limits<double>::quiet_NaN()), ratio));
}

std::optional<Expr> compare_times(Builder& builder, Operator op, const Value& left, const Value& right) {
  const std::optional<TimePair> pair = TimePair::of(builder, left, right);
  if (!pair || pair->left.is_date != pair->right.is_date) return std::nullopt;
  return select(pair->has_nat, ir::boolean(op == Operator::NotEqual),
                compare(builder, op, number(pair->x), number(pair->y)));
}

std::optional<Value> extreme_time(Builder& builder, Op op, const Value& a, const Value& b, bool skips_nat) {
  const std::optional<ValueType> type = unify(a.type, b.type);
  if (!type || !format_of<TimeFormat>(*type)) return std::nullopt;
  const Value x = builder.share(convert(builder, a, *type)), y = builder.share(convert(builder, b, *type));
  const Expr usual = compute(op, x.real(), y.real());
  // NaT is the lowest count.
  const Expr beside_nat = compute(skips_nat ? Op::Max : Op::Min, x.real(), y.real());
  return Value{*type, {select(is_not_a_time(x) | is_not_a_time(y), beside_nat, usual)}};
}

}  // namespace lanewise::frontend
