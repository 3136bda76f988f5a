#include "codegen/llvm/index_guard.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "codegen/llvm/expressions.h"
#include "ir/ranges.h"

namespace lanewise::cpu {

using ir::Expr;
using ir::Op;

namespace {

bool is_exact_conversion(const Expr& value) {
  return value->op == Op::Convert && is_integer(value->operands[0]->type) && !ir::may_wrap(*value);
}

Expr without_conversions(Expr value) {
  while (is_exact_conversion(value)) value = value->operands[0];
  return value;
}

struct IndexedAxis {
  ir::VariableId stride_variable;
  std::optional<ir::Wide> known_stride;
  Expr stride_read = {};  ///< The variable, if the offset has it.
  Expr index = {};
};

/// Deals the terms of an offset out to the axes. Any deal that succeeds has the offset's value.
class IndexFinder {
 public:
  IndexFinder(const Plan& plan, const ArrayType& array, size_t word) {
    for (int axis = 0; axis < array.ndim; ++axis) {
      const size_t stride = word + 1 + array.ndim + axis;
      const ir::Interval range = plan.assumptions.inputs[stride];
      axes.push_back({plan.module.inputs[stride].id, range.single() ? std::optional(range.low) : std::nullopt});
    }
  }

  bool add(const Expr& whole) {
    const Expr term = without_conversions(whole);
    const bool is_exact = size_of(term->type) == 8 || !ir::may_wrap(*term);
    if (const auto number = ir::integer_value(term)) return add_number(*number);
    if (term->op == Op::Add && is_exact) return add(term->operands[0]) && add(term->operands[1]);
    if ((term->op == Op::Sub || term->op == Op::Neg) && is_exact && add_product(term->operands.back(), ir::int64(-1)))
      return term->op == Op::Neg || add(term->operands[0]);
    if (add_product(ir::int64(1), term)) return true;
    if (term->op == Op::Mul && is_exact &&
        (add_product(term->operands[0], term->operands[1]) || add_product(term->operands[1], term->operands[0]))) {
      return true;
    }
    return add_product(term, ir::int64(1));
  }

  std::vector<IndexedAxis> axes;

 private:
  static void add_to(IndexedAxis& axis, const Expr& index) {
    const Expr wide = convert(index, Scalar::Int64);
    axis.index = axis.index ? make(Op::Add, {axis.index, wide}) : wide;
  }

  bool add_product(const Expr& index, const Expr& converted_factor) {
    const Expr factor = without_conversions(converted_factor);
    const auto axis = std::ranges::find_if(axes, [&](const IndexedAxis& each) {
      return each.known_stride ? ir::integer_value(factor) == each.known_stride
                               : factor->op == Op::Variable && factor->id == each.stride_variable;
    });
    if (axis == axes.end()) return false;
    if (!axis->known_stride) axis->stride_read = factor;
    add_to(*axis, index);
    return true;
  }

  /// The longest stride takes what it can, and leaves a rest that is not negative.
  bool add_number(ir::Wide number) {
    std::vector<IndexedAxis*> known;
    for (IndexedAxis& axis : axes) {
      if (axis.known_stride > 0) known.push_back(&axis);
    }
    std::ranges::sort(known, std::ranges::greater(), &IndexedAxis::known_stride);
    for (IndexedAxis* axis : known) {
      const ir::Wide stride = *axis->known_stride, rest = (number % stride + stride) % stride;
      if (number != rest) add_to(*axis, ir::int64(static_cast<int64_t>((number - rest) / stride)));
      number = rest;
    }
    return number == 0 || add_product(ir::int64(static_cast<int64_t>(-number)), ir::int64(-1));
  }
};

/// That `converted` is from 0 up to `extent` (i64).
IndexGuard guard_index(Context& context, const Expr& converted, Value* extent, const Mask& active) {
  Builder& b = context.builder;
  const Expr index = without_conversions(converted);
  const Lanes lanes = evaluate(context, index, active);
  if (lanes.is_uniform()) {
    Value* fits = b.CreateICmpULT(exact_base(context, index, lanes), extent);
    return {fits, [fits] { return fits; }};
  }
  const auto lane_by_lane = [&b, index, lanes, extent, active] {
    const bool is_narrow = index->range.fits(Scalar::Int32);
    llvm::Type* type = b.vector_type(is_narrow ? Scalar::Int32 : Scalar::Int64);
    Value* vector = b.CreateIntCast(b.vector(lanes), type, is_signed(index->type));
    return b.CreateNot(b.any(b.CreateICmpUGE(vector, b.splat(is_narrow ? b.clamp_to_int32(extent) : extent)), active));
  };
  // An index that is not negative is its own wrapped value, and the ends of a linear one speak for all lanes.
  const Expr plain = index->op == Op::Wrap ? without_conversions(index->operands[0]) : index;
  const analysis::Shape shape = context.divergence.shape(plain);
  const bool is_linear =
      shape.kind == analysis::Shape::Kind::Affine && shape.stride >= INT32_MIN && shape.stride <= INT32_MAX;
  Value* first = is_linear ? exact_base(context, plain, evaluate(context, plain, active)) : nullptr;
  if (first == nullptr) return {b.getFalse(), lane_by_lane};
  const int64_t reach = shape.stride * (b.width() - 1);
  Value* room =
      b.once([&] { return b.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, extent, b.getInt64(std::abs(reach))); });
  return {b.CreateICmpULT(b.CreateAdd(first, b.getInt64(std::min<int64_t>(reach, 0))), room), lane_by_lane};
}

}  // namespace

std::optional<IndexGuard> guard_indices(Context& context, const ir::Access& access, const Mask& active,
                                        const ArrayType& array, size_t word) {
  const Plan& plan = context.plan;
  const int element_bytes = array.element.size();
  if (&context.function != &plan.module.kernel() || plan.assumptions.inputs.empty() || access.unit != array.unit ||
      access.width() % element_bytes != 0 || reads_memory(access.offset)) {
    return std::nullopt;
  }
  IndexFinder finder(plan, array, word);
  if (!finder.add(access.offset)) return std::nullopt;
  // An access to several elements needs room for the others along an axis that has them side by side.
  const int others = access.width() / element_bytes - 1;
  const auto dense = std::ranges::find(finder.axes, element_bytes / array.unit, &IndexedAxis::known_stride);
  const auto has_varying_stride = [&](const IndexedAxis& axis) {
    return axis.stride_read && !context.divergence.shape(axis.stride_read).is_uniform();
  };
  if ((others > 0 && dense == finder.axes.end()) || std::ranges::any_of(finder.axes, has_varying_stride))
    return std::nullopt;

  Builder& b = context.builder;
  std::vector<IndexGuard> guards;
  for (int k = 0; k < array.ndim; ++k) {
    const IndexedAxis& axis = finder.axes[k];
    Value* extent = context.input_word(word + 1 + k, b.getInt64Ty());
    if (others > 0 && k == dense - finder.axes.begin())
      extent = b.once([&] { return b.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, extent, b.getInt64(others)); });
    guards.push_back(guard_index(context, axis.index ? axis.index : ir::int64(0), extent, active));
    if (!axis.stride_read) continue;
    // The kernel may have given the variable another value.
    Value* stride = evaluate(context, axis.stride_read, active).value;
    Value* is_same = b.CreateICmpEQ(stride, context.input_word(word + 1 + array.ndim + k, stride->getType()));
    guards.push_back({is_same, [is_same] { return is_same; }});
  }
  Value* holds = b.getTrue();
  for (const IndexGuard& guard : guards) holds = b.both(holds, guard.holds_in_all_lanes);
  return IndexGuard{holds, [&b, guards] {
                      Value* each = b.getTrue();
                      for (const IndexGuard& guard : guards) each = b.both(each, guard.holds_in_active_lanes());
                      return each;
                    }};
}

}  // namespace lanewise::cpu
