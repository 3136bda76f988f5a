// Where paths join, numba's rules make a float64 of a uint64 and a signed integer, which nobody expects. The front end
// marks the variables that hold such values, for the checker, in a field that means nothing else for a number.
#pragma once

#include "ir/module.h"

namespace lanewise::ir {

inline void mark_as_joined_integers(Variable& variable) { variable.pointee = Scalar::UInt64; }

inline bool holds_joined_integers(const Variable& variable) {
  return variable.type == Scalar::Float64 && variable.pointee == Scalar::UInt64;
}

}  // namespace lanewise::ir
