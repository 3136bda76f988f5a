// NumPy's datetime64 and timedelta64. As there, an integer counts as a timedelta of whatever unit it meets.
#pragma once

#include "frontend/python/encodings/encoded.h"

namespace lanewise::frontend {

/// The finer unit. Absent if one is a timedelta of months or years and the other has a fixed length.
std::optional<ir::TimeUnit> common_unit(ir::TimeFormat a, ir::TimeFormat b);

Expr is_not_a_time(const Value& time);

// Each of these gives nothing for operands that NumPy refuses.

/// A coarser unit rounds down.
std::optional<Value> convert_time(Builder& builder, const Value& value, ir::TimeFormat format);
std::optional<Value> time_arithmetic(Builder& builder, syntax::Operator op, const Value& left, const Value& right);
std::optional<Expr> compare_times(Builder& builder, syntax::Operator op, const Value& left, const Value& right);
/// The earlier for `Op::Min`, or the later. NaT wins unless it `skips_nat`.
std::optional<Value> extreme_time(Builder& builder, Op op, const Value& a, const Value& b, bool skips_nat);

}  // namespace lanewise::frontend
