// The indices of `Op::Element`.
#pragma once

#include "ir/expr.h"

namespace lanewise::ir {

/// The bits of a uint64 index as an int64, from the integer that it was converted from, whose range may be narrower.
inline Expr as_int64(const Expr& index) {
  const bool is_converted = index->op == Op::Convert && is_integer(index->operands[0]->type);
  return convert(is_converted ? index->operands[0] : index, Scalar::Int64);
}

}  // namespace lanewise::ir
