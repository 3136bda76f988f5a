#include "frontend/python/placement.h"

#include <utility>

#include "frontend/python/arrays.h"

namespace lanewise::frontend {
namespace {

/// The stride of an axis with one element, which then sorts first and takes no part of an offset.
constexpr int64_t kNoStride = int64_t{1} << 52;

Expr last_index(const View& view, size_t axis) { return view.extents[axis] - ir::int64(1); }

/// Where the lowest element starts with `Op::Min`, and the highest with `Op::Max`.
Expr outermost(const Placement& placement, Op side) {
  Expr byte = placement.first();
  for (size_t axis = 0; axis < placement.view.extents.size(); ++axis)
    byte = byte + compute(side, last_index(placement.view, axis) * placement.stride(axis), ir::int64(0));
  return byte;
}

}  // namespace

Placement Placement::from(Builder& builder, const View& frame, const View& of) {
  if (ir::equal(frame.buffer, of.buffer)) return {of, ir::int64(0)};
  return {of, builder.save(compute(Op::Distance, frame.buffer, of.buffer))};
}

std::vector<Placement> Placement::sorted(Builder& builder, std::vector<Placement> all) {
  const View& leader = all[0].view;
  for (size_t axis = 0; axis < leader.extents.size(); ++axis) {
    const Expr flips = builder.save(is_negative(leader.strides[axis]));
    for (auto& [view, distance] : all) {
      const Expr stride = view.strides[axis];
      view.offset = builder.save(select(flips, view.offset + last_index(view, axis) * stride, view.offset));
      view.strides[axis] =
          builder.save(select(is_zero(last_index(view, axis)), ir::int64(kNoStride), select(flips, -stride, stride)));
      view.type.order = Order::Any;
    }
    for (size_t place = axis; place > 0; --place) {
      const Expr swaps = builder.save(gt(leader.strides[place], leader.strides[place - 1]));
      for (auto& [view, distance] : all) {
        for (std::vector<Expr>* numbers : {&view.extents, &view.strides}) {
          Expr &earlier = (*numbers)[place - 1], &later = (*numbers)[place];
          Expr larger = builder.save(select(swaps, later, earlier));
          later = builder.save(select(swaps, earlier, later));
          earlier = std::move(larger);
        }
      }
    }
  }
  return all;
}

Expr Placement::at(std::span<const Expr> indices) const {
  Expr byte = first();
  for (size_t axis = 0; axis < indices.size(); ++axis) byte = byte + indices[axis] * stride(axis);
  return byte;
}

Expr Placement::meets(const Placement& other) const {
  const Expr is_near = ne(other.distance - distance, ir::int64(ir::kFarApart));
  return both(both(is_near, gt(size_of(view), ir::int64(0))),
              both(gt(outermost(*this, Op::Max) + size(), outermost(other, Op::Min)),
                   gt(outermost(other, Op::Max) + other.size(), outermost(*this, Op::Min))));
}

Expr Placement::is_nested() const {
  Expr nested = ir::boolean(true), spanned = size();
  for (size_t axis = view.extents.size(); axis-- > 0;) {
    nested = both(nested, ge(stride(axis), spanned));
    spanned = spanned + last_index(view, axis) * stride(axis);
  }
  return nested;
}

Placement::Found Placement::find(Builder& builder, const Expr& byte) const {
  Expr rest = builder.save(byte - first());
  Expr is_inside = ge(rest, ir::int64(0));
  std::vector<Expr> indices;
  for (size_t axis = 0; axis < view.extents.size(); ++axis) {
    const Expr index = indices.emplace_back(builder.save(compute(Op::FloorDiv, rest, stride(axis))));
    is_inside = both(is_inside, lt(index, view.extents[axis]));
    rest = builder.save(rest - index * stride(axis));
  }
  is_inside = builder.save(is_inside);
  return {both(is_inside, lt(rest, size())), both(is_inside, is_zero(rest)), std::move(indices)};
}

}  // namespace lanewise::frontend
