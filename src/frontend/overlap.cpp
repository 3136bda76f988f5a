#include "frontend/overlap.h"

#include <algorithm>
#include <vector>

#include "frontend/arrays.h"
#include "frontend/conversion.h"

namespace lanewise::frontend {
namespace {

using Indices = std::vector<Expr>;

/// The stride of an axis with one element, which then sorts first and takes no part of an offset.
constexpr int64_t kNoStride = int64_t{1} << 62;

Expr zero() { return ir::int64(0); }
Expr one() { return ir::int64(1); }
Expr span_of(const View& view, size_t axis) { return (view.extents[axis] - one()) * view.strides[axis]; }

/// The lowest offset of the view with `Op::Min`, and the highest with `Op::Max`.
Expr end_of(const View& view, Op side) {
  Expr offset = view.offset;
  for (size_t axis = 0; axis < view.extents.size(); ++axis)
    offset = offset + compute(side, span_of(view, axis), zero());
  return offset;
}

Expr offset_at(const View& view, std::span<const Expr> indices) {
  Expr offset = view.offset;
  for (size_t axis = 0; axis < indices.size(); ++axis) offset = offset + indices[axis] * view.strides[axis];
  return offset;
}

/// Flips and reorders the axes of all `views` alike, so that the first's strides are positive and descend.
std::vector<View> sorted(Builder& builder, std::vector<View> views) {
  const size_t axes = views[0].extents.size();
  for (size_t axis = 0; axis < axes; ++axis) {
    const Expr flips = builder.save(is_negative(views[0].strides[axis]));
    for (View& view : views) {
      view.offset = builder.save(select(flips, view.offset + span_of(view, axis), view.offset));
      const Expr stride = select(flips, -view.strides[axis], view.strides[axis]);
      view.strides[axis] = builder.save(select(eq(view.extents[axis], one()), ir::int64(kNoStride), stride));
      view.type.order = Order::Any;
    }
    for (size_t place = axis; place > 0; --place) {
      const Expr swaps = builder.save(gt(views[0].strides[place], views[0].strides[place - 1]));
      for (View& view : views) {
        for (Indices* numbers : {&view.extents, &view.strides}) {
          Expr &first = (*numbers)[place - 1], &second = (*numbers)[place];
          Expr larger = builder.save(select(swaps, second, first));
          second = builder.save(select(swaps, first, second));
          first = std::move(larger);
        }
      }
    }
  }
  return views;
}

/// Whether each stride of a sorted view exceeds all that the smaller ones span, as after any slicing or transposing.
Expr is_nested(const View& view) {
  Expr nested = ir::boolean(true), spanned = zero();
  for (size_t axis = view.extents.size(); axis-- > 0;) {
    nested = both(nested, gt(view.strides[axis], spanned));
    spanned = spanned + span_of(view, axis);
  }
  return nested;
}

struct Found {
  Expr exists;
  Indices indices;
};

/// The element of a sorted, nested view that lies at `offset`.
Found find(Builder& builder, const View& view, const Expr& offset) {
  Expr rest = builder.save(offset - view.offset);
  Found found{ge(rest, zero()), {}};
  for (size_t axis = 0; axis < view.extents.size(); ++axis) {
    const Expr index = found.indices.emplace_back(builder.save(compute(Op::FloorDiv, rest, view.strides[axis])));
    found.exists = both(found.exists, lt(index, view.extents[axis]));
    rest = builder.save(rest - index * view.strides[axis]);
  }
  found.exists = builder.save(both(found.exists, is_zero(rest)));
  return found;
}

/// Once an element is copied, the place that it came from may be overwritten, and so on. Such a chain either starts at
/// a place that nothing reads, or is a cycle, which is followed from its lowest offset with one element set aside.
class Chains {
 public:
  Chains(Builder& builder, const View& target, const View& source)
      : builder_(builder), pair_(sorted(builder, {target, source})), readable_(sorted(builder, {source})[0]) {}

  Expr can_be_followed() const { return both(is_nested(pair_[0]), is_nested(readable_)); }

  /// Between views of equal strides there is no cycle to look for.
  void copy(const Expr& may_have_cycles) const {
    for_each_index(builder_, pair_[0].extents, [&](std::span<const Expr> indices) {
      const Expr start = builder_.save(offset_at(pair_[0], indices));
      const Found reader = find(builder_, readable_, start);
      const Expr starts = builder_.save(negation(reader.exists));
      const Value aside = builder_.variables(readable_.type.element.scalar());
      builder_.assign(aside, convert(builder_, number(zero()), aside.type));
      builder_.when(both(reader.exists, may_have_cycles), [&] {
        follow(start, [&](const Indices&, const Expr& next) {
          builder_.assign(starts, eq(next, start));
          return gt(next, start);
        });
        builder_.assign(aside, read(builder_, element_view(builder_, readable_, reader.indices)));
      });
      builder_.when(starts, [&] {
        follow(start, [&](const Indices& here, const Expr& next) {
          const View place = element_view(builder_, pair_[0], here);
          const Value value = read(builder_, element_view(builder_, pair_[1], here));
          write(builder_, place, select_value(builder_, eq(next, start), aside, value));
          return ne(next, start);
        });
      });
    });
  }

 private:
  /// `visit` gets each element of the target and the offset that it is copied from, and says whether to go on.
  void follow(const Expr& start, const std::function<Expr(const Indices&, const Expr&)>& visit) const {
    const Expr offset = builder_.save(start);
    const auto leave_unless = [&](const Expr& condition) {
      builder_.when(negation(condition), [&] { builder_.emit(ir::Break{}); });
    };
    builder_.emit(ir::While{ir::boolean(true), builder_.collect([&] {
                              const Found found = find(builder_, pair_[0], offset);
                              leave_unless(found.exists);
                              builder_.assign(offset, offset_at(pair_[1], found.indices));
                              leave_unless(visit(found.indices, offset));
                            })});
  }

  Builder& builder_;
  std::vector<View> pair_;  ///< The target, sorted, and the source with its axes in the same order.
  View readable_;           ///< The source, sorted.
};

}  // namespace

void copy_overlapping(Builder& builder, const View& target, const View& source,
                      const std::function<void()>& copy_in_order) {
  const int unit = std::min(target.type.unit, source.type.unit);
  const View whole = with_unit(target, unit);
  View to = whole, from = with_unit(source, unit);
  Expr has_same_strides = ir::boolean(true), descends = ir::boolean(true);
  for (size_t axis = 0; axis < to.extents.size(); ++axis) {
    has_same_strides = both(has_same_strides, eq(to.strides[axis], from.strides[axis]));
    if (axis == 0) continue;
    descends = both(descends, both(gt(to.strides[axis - 1], to.strides[axis]), gt(to.strides[axis], zero())));
  }
  has_same_strides = builder.save(has_same_strides);
  const Expr meets =
      both(ge(end_of(to, Op::Max), end_of(from, Op::Min)), ge(end_of(from, Op::Max), end_of(to, Op::Min)));
  const Expr is_shifted = both(has_same_strides, either(descends, eq(to.offset, from.offset)));
  const Expr is_awkward = builder.save(both(both(gt(size_of(to), one()), meets), negation(is_shifted)));

  builder.when(is_awkward, [&] {
    // Along an axis on which the source repeats, one slice is copied first and the others are then filled from it.
    View first = whole;
    first.type.order = Order::Any;
    for (size_t axis = 0; axis < to.extents.size(); ++axis) {
      const Expr repeats = builder.save(is_zero(from.strides[axis]));
      to.extents[axis] = from.extents[axis] = builder.save(select(repeats, one(), whole.extents[axis]));
      first.strides[axis] = builder.save(select(repeats, zero(), whole.strides[axis]));
    }
    const Chains chains(builder, to, from);
    builder.assign(is_awkward, chains.can_be_followed());
    builder.when(is_awkward, [&] {
      chains.copy(negation(has_same_strides));
      builder.when(ne(size_of(to), size_of(whole)), [&] {
        for_each_index(builder, whole.extents, [&](std::span<const Expr> indices) {
          write(builder, element_view(builder, whole, indices), read(builder, element_view(builder, first, indices)));
        });
      });
    });
  });
  builder.when(negation(is_awkward), copy_in_order);
}

}  // namespace lanewise::frontend
