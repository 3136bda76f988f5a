// How numbers' types combine and convert, and the choice among a function's signatures that follows from it.
#pragma once

#include <compare>
#include <iterator>
#include <optional>

#include "lanewise/types.h"

namespace lanewise::ir {

/// The smallest type that holds both, as in NumPy. It is the type of a variable where paths join.
Scalar promote(Scalar a, Scalar b);

/// Whether numba holds that `to`, which is of another family, keeps every value of `from`.
bool is_safe(Scalar from, Scalar to);

/// What some conversions cost by numba's rules. Less is better.
struct Cost {
  int unsafe = 0, safe = 0, promotions = 0;

  /// Counts one conversion. False if there is none.
  bool add(Scalar from, Scalar to);
  auto operator<=>(const Cost&) const = default;
};

/// How far arguments are from a declared signature. Launches, calls and ufuncs all rank signatures by this. Each method
/// counts one argument, and is false if the parameter cannot take it.
class Fit {
 public:
  bool add_number(Scalar given, Scalar declared);
  /// For an array that a ufunc converts element by element.
  bool add_elements(Scalar given, Scalar declared);
  /// `has_both_orders` says that the array is contiguous in C's order and in Fortran's.
  bool add_array(const ArrayType& given, bool has_both_orders, const ArrayType& declared);

  bool is_exact() const { return *this == Fit(); }
  auto operator<=>(const Fit&) const = default;

 private:
  // The first that differs decides.
  int lower_kinds_ = 0;  ///< Floats that become integers, and numbers that become bools.
  Cost elements_, numbers_;
  int distance_ = 0;  ///< Settles what numba calls ambiguous: it is better to keep the kind, then the sign, then bytes.
  int layouts_ = 0;
};

/// The candidate with the least `rank(candidate)`, an optional `Cost` or `Fit`; of equals, the first. Null if none has
/// a rank.
auto nearest(const auto& candidates, const auto& rank) -> decltype(std::data(candidates)) {
  decltype(std::data(candidates)) best = nullptr;
  decltype(rank(*best)) least;
  for (const auto& candidate : candidates) {
    const auto found = rank(candidate);
    if (!found || (least && *found >= *least)) continue;
    best = &candidate;
    least = found;
  }
  return best;
}

}  // namespace lanewise::ir
