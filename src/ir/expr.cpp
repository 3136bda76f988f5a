#include "ir/expr.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/fold.h"
#include "ir/ranges.h"
#include "ir/typing.h"

namespace lanewise::ir {
namespace {

Expr leaf(Op op, Scalar type, uint32_t id, Interval range) {
  return std::make_shared<const Node>(Node{.op = op, .type = type, .id = id, .range = range});
}

/// `known` is a range that the value is already known to lie in.
Expr finish(Node node, Interval known) {
  node.range = range_from_operands(node);
  // The two disagree only in code that no thread reaches.
  if (!node.range.meet(known).empty()) node.range = node.range.meet(known);
  Expr simpler = fold(node);
  return simpler ? simpler : std::make_shared<const Node>(std::move(node));
}

Expr finish(Node node) {
  const Interval whole = Interval::of(node.type);
  return finish(std::move(node), whole);
}

double round_to_half(double value) {
  if (!std::isfinite(value) || value == 0) return value;
  const double step = std::ldexp(1.0, std::max(std::ilogb(value), -14) - 10);
  const double rounded = std::nearbyint(value / step) * step;
  return std::fabs(rounded) > 65504 ? std::copysign(INFINITY, value) : rounded;
}

}  // namespace

Expr constant(Scalar type, Wide value) {
  if (is_float(type)) {
    return real_constant(type, type == Scalar::Float32 ? static_cast<float>(value) : static_cast<double>(value));
  }
  const Interval whole = Interval::of(type);
  value = type == Scalar::Bool ? Wide{value != 0} : value & (whole.high - whole.low);
  if (value > whole.high) value -= whole.high - whole.low + 1;
  return leaf(Op::Constant, type, 0, {value, value});
}

Expr real_constant(Scalar type, double value) {
  if (type == Scalar::Float32) value = static_cast<float>(value);
  if (type == Scalar::Float16) value = round_to_half(value);
  return std::make_shared<const Node>(
      Node{.op = Op::Constant, .type = type, .real = value, .range = Interval::of(type)});
}

Expr read(VariableId variable, Scalar type) { return leaf(Op::Variable, type, variable, Interval::of(type)); }

Expr buffer(BufferId id) { return leaf(Op::Buffer, Scalar::Buffer, id, Interval::of(Scalar::Buffer)); }

Expr position(Op op, int axis) {
  Node node = {.op = op, .type = result_type(op, {}).value(), .id = static_cast<uint32_t>(axis)};
  node.range = range_from_operands(node);
  return std::make_shared<const Node>(std::move(node));
}

Expr make(Op op, std::vector<Expr> operands) {
  const Scalar type = result_type(op, operands).value();
  return finish({.op = op, .type = type, .operands = std::move(operands)});
}

Expr make_exact(Op op, std::vector<Expr> operands, Interval range) {
  const Scalar type = result_type(op, operands).value();
  return finish({.op = op, .type = type, .exact = true, .operands = std::move(operands)}, range);
}

Expr truncate_exactly(Expr real, Interval range) {
  return finish({.op = Op::Convert, .type = Scalar::Int32, .exact = true, .operands = {std::move(real)}}, range);
}

Expr convert(Expr value, Scalar type) {
  return finish({.op = Op::Convert, .type = type, .operands = {std::move(value)}});
}

Expr bitcast(Expr value, Scalar type) {
  return finish({.op = Op::Bitcast, .type = type, .operands = {std::move(value)}});
}

Expr element(std::vector<Expr> operands, SiteId site) {
  if (operands.size() == 1) return operands[0];
  return finish({.op = Op::Element, .type = Scalar::Int64, .id = site, .operands = std::move(operands)});
}

Expr load(Scalar type, Expr buffer, Expr offset, int unit, SiteId site) {
  return finish({.op = Op::Load,
                 .type = type,
                 .unit = static_cast<uint8_t>(unit),
                 .id = site,
                 .operands = {std::move(buffer), std::move(offset)}});
}

Expr with_operands(const Expr& value, std::vector<Expr> operands) {
  if (operands.empty()) return value;
  const Op op = value->op;
  const Scalar type = result_type(op, operands).value_or(value->type);
  const bool same_type = type == value->type;
  return finish({.op = op,
                 .type = type,
                 .exact = value->exact && same_type,
                 .in_bounds = value->in_bounds,
                 .unit = value->unit,
                 .id = value->id,
                 .operands = std::move(operands)},
                same_type ? value->range : Interval::of(type));
}

Expr with_range(const Expr& value, Interval range) {
  if (range == value->range || value->op == Op::Constant) return value;
  Node node = *value;
  node.range = range;
  return std::make_shared<const Node>(std::move(node));
}

std::optional<Wide> integer_value(const Expr& value) {
  if (value->op != Op::Constant || is_float(value->type)) return std::nullopt;
  return value->range.low;
}

bool is_constant(const Expr& value, Wide wanted) { return integer_value(value) == wanted; }

bool equal(const Expr& a, const Expr& b) {
  if (a == b) return true;
  if (a->op != b->op || a->type != b->type || a->unit != b->unit) return false;
  if (a->op == Op::Constant) {
    return a->range == b->range && std::bit_cast<uint64_t>(a->real) == std::bit_cast<uint64_t>(b->real);
  }
  if (a->operands.empty()) return a->id == b->id;
  return std::equal(a->operands.begin(), a->operands.end(), b->operands.begin(), b->operands.end(), equal);
}

bool reads_memory(const Expr& value) {
  return value->op == Op::Load || std::any_of(value->operands.begin(), value->operands.end(), reads_memory);
}

}  // namespace lanewise::ir
