#include "ir/conversions.h"

#include <algorithm>
#include <cstdlib>

namespace lanewise::ir {
namespace {

int kind_of_number(Scalar type) { return is_complex(type) ? 3 : is_float(type) ? 2 : is_integer(type) ? 1 : 0; }

bool same_family(Scalar a, Scalar b) {
  return a != Scalar::Bool && kind_of_number(a) == kind_of_number(b) && is_signed(a) == is_signed(b);
}

/// The smallest float that NumPy considers to hold every value of `type`, or of its parts.
Scalar float_holding(Scalar type) {
  if (type != Scalar::Bool && !is_integer(type)) return part_of(type);
  return size_of(type) == 1 ? Scalar::Float16 : size_of(type) == 2 ? Scalar::Float32 : Scalar::Float64;
}

}  // namespace

Scalar promote(Scalar a, Scalar b) {
  using enum Scalar;
  if (a == b || b == Bool) return a;
  if (a == Bool) return b;
  if (same_family(a, b)) return std::max(a, b);
  if (is_integer(a) && is_integer(b)) {
    const auto [with_sign, without] = std::minmax(a, b);
    if (without == UInt64) return Float64;
    return std::max(with_sign, without == UInt8 ? Int16 : without == UInt16 ? Int32 : Int64);
  }
  const Scalar part = std::max(float_holding(a), float_holding(b));
  return !is_complex(a) && !is_complex(b) ? part : part == Float64 ? Complex128 : Complex64;
}

bool is_safe(Scalar from, Scalar to) {
  using enum Scalar;
  if (from == Bool) return true;
  if (to == Bool || is_integer(to)) return is_unsigned(from) && is_signed(to) && size_of(to) > size_of(from);
  // numba takes an unsigned integer to a float by way of the next wider signed one.
  const Scalar needed = from == UInt8 ? Float32 : from == UInt16 ? Float64 : float_holding(from);
  return part_of(to) >= needed;
}

bool Cost::add(Scalar from, Scalar to) {
  if (from == to) return true;
  if (is_complex(from) && !is_complex(to)) return false;
  if (same_family(from, to)) {
    ++(to > from ? promotions : unsafe);
  } else {
    ++(is_safe(from, to) ? safe : unsafe);
  }
  return true;
}

bool Fit::add_number(Scalar given, Scalar declared) {
  const int kinds = kind_of_number(declared) - kind_of_number(given);
  lower_kinds_ += kinds < 0 ? 1 : 0;
  distance_ += 16 * std::abs(kinds) + (is_signed(given) && is_unsigned(declared) ? 8 : 0) +
               std::max(size_of(part_of(given)) - size_of(part_of(declared)), 0);
  return numbers_.add(given, declared);
}

bool Fit::add_elements(Scalar given, Scalar declared) { return elements_.add(given, declared); }

bool Fit::add_array(const ArrayType& given, bool has_both_orders, const ArrayType& declared) {
  layouts_ += (given.order != declared.order ? 1 : 0) + (given.unit != declared.unit ? 1 : 0);
  return given.element == declared.element && given.ndim == declared.ndim &&
         (declared.order == Order::Any || declared.order == given.order || has_both_orders);
}

}  // namespace lanewise::ir
