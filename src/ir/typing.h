// Applies the signatures of `ops.def` to operands.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "ir/expr.h"

namespace lanewise::ir {

/// Whether `op` takes operands of this number and these types.
bool accepts(Op op, std::span<const Expr> operands);

/// Absent if `op` has no result, or leaves its type open. Of the operands it needs only that there are enough.
std::optional<Scalar> result_type(Op op, std::span<const Expr> operands);

/// Whether `op`, given operands that it accepts, can have a result of `type`.
bool can_give(Op op, std::span<const Expr> operands, Scalar type);

/// For an error: "add(int32, int64) does not fit its signature, (T, T) -> T; T: int|float".
std::string describe_mismatch(Op op, std::span<const Expr> operands, std::optional<Scalar> result = {});

}  // namespace lanewise::ir
