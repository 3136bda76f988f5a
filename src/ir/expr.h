// Expressions: immutable trees of scalars that may read memory but change nothing.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "ir/forward.h"
#include "ir/interval.h"
#include "ir/ops.h"
#include "ir/source.h"
#include "lanewise/types.h"

namespace lanewise::ir {

/// Passes walk expressions as trees, so a large subtree that is used twice belongs in a variable.
struct Node {
  Op op;
  Scalar type;
  bool exact = false;      ///< Known not to wrap or saturate, whatever its operands' ranges allow.
  bool in_bounds = false;  ///< Of a load: no thread strays, so it needs no guard.
  uint8_t unit = 0;  ///< Of a load: the bytes that its offset counts. The load is aligned if its size divides this.
  uint32_t id = 0;   ///< A variable, buffer, axis or site, by `op`.
  double real = 0;   ///< The value of a float constant, already rounded to its type.
  /// The values that an integer or bool can have here, in the threads that evaluate it. For a constant, its value.
  Interval range;
  std::vector<Expr> operands = {};
};

/// An integer or bool constant; `value` wraps into the type. With a float type, the nearest float.
Expr constant(Scalar type, Wide value);
Expr real_constant(Scalar type, double value);
inline Expr boolean(bool value) { return constant(Scalar::Bool, value ? 1 : 0); }
inline Expr int64(int64_t value) { return constant(Scalar::Int64, value); }

Expr read(VariableId variable, Scalar type);
Expr buffer(BufferId id);
/// An operation without operands, such as `ThreadIdx`.
Expr position(Op op, int axis = 0);

/// Any operation whose operands decide its type. Folds constants and identities such as `x * 1`.
Expr make(Op op, std::vector<Expr> operands);
Expr convert(Expr value, Scalar type);
Expr bitcast(Expr value, Scalar type);
Expr element(std::vector<Expr> operands, SiteId site);
Expr load(Scalar type, Expr buffer, Expr offset, int unit, SiteId site);

/// `value` with other operands, folded as by `make`. The operands may have another width if `value`'s type follows
/// them.
Expr with_operands(const Expr& value, std::vector<Expr> operands);
Expr with_range(const Expr& value, Interval range);
/// `make(op, operands)`, where the exact result is known to lie in `range` and to fit the type.
Expr make_exact(Op op, std::vector<Expr> operands, Interval range);

/// `convert(real, Scalar::Int32)`, where `real` is known to be a number whose whole part lies in `range`.
Expr truncate_exactly(Expr real, Interval range);

/// The value of an integer or bool constant.
std::optional<Wide> integer_value(const Expr& value);
bool is_constant(const Expr& value, Wide wanted);
/// Whether the trees are the same, sites and ranges apart.
bool equal(const Expr& a, const Expr& b);
bool reads_memory(const Expr& value);

/// Calls `visit(expr)` on `value` and everything under it, operands first.
void for_each_node(const Expr& value, auto&& visit) {
  for (const Expr& operand : value->operands) for_each_node(operand, visit);
  visit(value);
}

/// Rebuilds `value` from the leaves up, replacing each node with `rewrite(node)`.
Expr rewrite_nodes(const Expr& value, auto&& rewrite) {
  std::vector<Expr> operands;
  operands.reserve(value->operands.size());
  for (const Expr& operand : value->operands) operands.push_back(rewrite_nodes(operand, rewrite));
  return rewrite(operands == value->operands ? value : with_operands(value, std::move(operands)));
}

}  // namespace lanewise::ir
