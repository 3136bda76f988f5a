#include "passes/lower/lower_indexing.h"

#include "ir/indices.h"
#include "ir/walk.h"

namespace lanewise::passes {

using namespace ir;

namespace {

constexpr Interval kInt32 = Interval::of(Scalar::Int32);

Expr fitting_int32(const Expr& value) {
  const Interval range = value->range.meet(kInt32);
  return range.empty() ? value : with_range(value, range);
}

Expr offset_of(const Node& element, bool within_int32) {
  const auto combine = [&](Op op, Expr a, Expr b) {
    if (!within_int32) return make(op, {std::move(a), std::move(b)});
    return make_exact(op, {fitting_int32(a), fitting_int32(b)}, kInt32);
  };
  Expr offset = element.operands[0];
  for (size_t axis = 1; axis < element.operands.size(); axis += 3) {
    Expr index = element.operands[axis];
    if (index->type == Scalar::UInt64) {
      index = as_int64(index);
    } else {
      index = make(Op::Wrap, {within_int32 ? fitting_int32(index) : index, element.operands[axis + 1]});
    }
    offset = combine(Op::Add, offset, combine(Op::Mul, index, element.operands[axis + 2]));
  }
  return offset;
}

}  // namespace

void lower_indexing(Module& module, bool within_int32) {
  within_int32 &= !module.options.is_cpp;  // There, an index that is far out of bounds must still be caught.
  for (Function& function : module.functions) {
    rewrite_nodes(function.body,
                  [&](const Expr& node) { return node->op == Op::Element ? offset_of(*node, within_int32) : node; });
  }
}

}  // namespace lanewise::passes
