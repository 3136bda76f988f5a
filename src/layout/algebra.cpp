#include "layout/algebra.h"

#include <algorithm>

#include "support/text.h"

namespace lanewise::layout {
namespace {

using Modes = std::vector<Layout>;

Layout pair(Layout first, Layout second) { return Layout(Modes{std::move(first), std::move(second)}); }
Layout unwrapped(Modes modes) { return modes.size() == 1 ? modes[0] : Layout(std::move(modes)); }
int64_t ceiling(int64_t a, int64_t b) { return (a + b - 1) / b; }

Modes padded_modes(const Layout& layout, size_t rank) {
  Modes modes(layout.modes().begin(), layout.modes().end());
  if (modes.size() < rank) modes.resize(rank, Layout(1, 0));
  return modes;
}

/// Applies `operation` where `tiler` has a layout, and leaves the modes beyond it as they are.
Layout by_mode(const Layout& layout, const Tiler& tiler, Layout (*operation)(const Layout&, const Layout&)) {
  if (tiler.whole) return operation(layout, *tiler.whole);
  Modes modes = padded_modes(layout, 0);
  if (tiler.modes.size() > modes.size()) {
    throw LayoutError(cat("a tiler of ", tiler.modes.size(), " modes does not fit ", to_string(layout)));
  }
  for (size_t k = 0; k < tiler.modes.size(); ++k) modes[k] = by_mode(modes[k], tiler.modes[k], operation);
  return Layout(std::move(modes));
}

/// Gathers the halves that `by_mode` left in each mode.
Layout zip(const Layout& halved, const Tiler& tiler) {
  if (tiler.whole) return halved;
  Modes first, second;
  for (size_t k = 0; k < halved.modes().size(); ++k) {
    if (k >= tiler.modes.size()) {
      second.push_back(halved.modes()[k]);
      continue;
    }
    const Layout halves = zip(halved.modes()[k], tiler.modes[k]);
    first.push_back(halves.modes()[0]);
    second.push_back(halves.modes()[1]);
  }
  return pair(Layout(std::move(first)), Layout(std::move(second)));
}

/// Composes one leaf at a time. That is right as long as their sum never carries from one outer mode to the next.
class Composer {
 public:
  Composer(const Layout& outer, const Layout& inner) : outer_(outer), inner_(inner) {
    // Past its size a layout goes on along its last leaf, which counts even if its extent is 1.
    Modes leaves = outer.leaves();
    if (leaves.back().size() == 1 && inner.cosize() > outer.size()) leaves.back() = Layout(2, leaves.back().step());
    digits_ = coalesce(Layout(std::move(leaves))).leaves();
    reached_.resize(digits_.size());
  }

  Layout compose(const Layout& mode) {
    if (mode.is_leaf()) return compose_leaf(mode.size(), mode.step());
    Modes modes;
    for (const Layout& part : mode.modes()) modes.push_back(compose(part));
    return Layout(std::move(modes));
  }

 private:
  Layout compose_leaf(int64_t size, int64_t step) {
    if (size == 1 || step == 0) return {size, 0};
    if (step < 0) fail("it has a negative stride");
    Modes pieces;
    for (size_t k = 0; k + 1 < digits_.size() && size > 1; ++k) {
      const int64_t extent = digits_[k].size();
      if (step % extent == 0) {
        step /= extent;
        continue;
      }
      const bool ends_here = (size - 1) * step < extent;
      if (!ends_here && (extent % step != 0 || size % (extent / step) != 0))
        fail(cat("one of its modes does not split evenly at the extent ", extent));
      const int64_t taken = ends_here ? size : extent / step;
      if ((reached_[k] += (taken - 1) * step) >= extent) fail(cat("its modes overlap within the extent ", extent));
      pieces.emplace_back(taken, product(step, digits_[k].step()));
      size /= taken;
      step = 1;
    }
    if (size > 1) pieces.emplace_back(size, product(step, digits_.back().step()));
    return unwrapped(std::move(pieces));
  }

  [[noreturn]] void fail(const std::string& reason) const {
    throw LayoutError(cat("cannot compose ", to_string(outer_), " with ", to_string(inner_), ": ", reason));
  }

  const Layout &outer_, &inner_;
  Modes digits_;
  std::vector<int64_t> reached_;  ///< The largest coordinate that the leaves so far add up to in each digit.
};

Layout compose(const Layout& outer, const Layout& inner) { return Composer(outer, inner).compose(inner); }

Layout divide(const Layout& layout, const Layout& tile) {
  return compose(layout, pair(tile, complement(tile, layout.size())));
}

Layout multiply(const Layout& block, const Layout& tiler) {
  return pair(block, compose(complement(block, product(block.size(), tiler.cosize())), tiler));
}

Layout interleaved_product(const Layout& block, const Layout& tiler, bool block_first) {
  const size_t rank = std::max(block.modes().size(), tiler.modes().size());
  Modes modes = padded_modes(block, rank);
  const Layout both = multiply(Layout(modes), Layout(padded_modes(tiler, rank)));
  for (size_t k = 0; k < rank; ++k) {
    const Layout& copies = both.modes()[1].modes()[k];
    modes[k] = block_first ? pair(modes[k], copies) : pair(copies, modes[k]);
  }
  return Layout(std::move(modes));
}

struct Digit {
  int64_t step, extent;
  int64_t weight;  ///< What one step along it adds to the layout's index.
  auto operator<=>(const Digit&) const = default;
};

std::vector<Digit> digits_by_stride(const Layout& layout) {
  std::vector<Digit> digits;
  int64_t weight = 1;
  for (const Layout& leaf : coalesce(layout).leaves()) {
    if (leaf.size() > 1) digits.push_back({leaf.step(), leaf.size(), weight});
    weight *= leaf.size();
  }
  std::sort(digits.begin(), digits.end());
  return digits;
}

Layout numbering(Layout layout, const char* what) {
  if (right_inverse(layout).size() == layout.size()) return layout;
  throw LayoutError(
      cat("the layout of ", what, ", ", to_string(layout), ", must give each number below ", layout.size(), " once"));
}

}  // namespace

Layout flatten(const Layout& layout) { return unwrapped(layout.leaves()); }

Layout coalesce(const Layout& layout) {
  Modes modes;
  for (const Layout& leaf : layout.leaves()) {
    if (leaf.size() == 1) continue;
    if (!modes.empty() && modes.back().size() * modes.back().step() == leaf.step()) {
      modes.back() = Layout(modes.back().size() * leaf.size(), modes.back().step());
    } else {
      modes.push_back(leaf);
    }
  }
  return unwrapped(std::move(modes));
}

Layout composition(const Layout& outer, const Tiler& inner) { return by_mode(outer, inner, compose); }

Layout complement(const Layout& layout, int64_t size) {
  Modes gaps;
  int64_t covered = 1;
  for (const Digit& digit : digits_by_stride(layout)) {
    if (digit.step == 0) continue;
    if (digit.step < covered) {
      throw LayoutError(cat(to_string(layout), " has no complement: its modes overlap or run backwards"));
    }
    gaps.emplace_back(digit.step / covered, covered);
    covered = product(digit.step, digit.extent);
  }
  gaps.emplace_back(ceiling(Layout(size, 0).size(), covered), covered);
  return coalesce(Layout(std::move(gaps)));
}

Layout right_inverse(const Layout& layout) {
  Modes modes;
  int64_t covered = 1;
  for (const Digit& digit : digits_by_stride(layout)) {
    if (digit.step != covered) continue;
    modes.emplace_back(digit.extent, digit.weight);
    covered *= digit.extent;
  }
  return coalesce(Layout(std::move(modes)));
}

Layout left_inverse(const Layout& layout) {
  Modes modes;
  Digit last{1, 1, 0};
  for (const Digit& digit : digits_by_stride(layout)) {
    if (digit.step < last.step * last.extent || digit.step % last.step != 0) {
      throw LayoutError(cat("cannot invert ", to_string(layout), ": in increasing order, each stride must be",
                            " a multiple of the one before and lie beyond that mode's offsets"));
    }
    modes.emplace_back(digit.step / last.step, last.weight);
    last = digit;
  }
  modes.emplace_back(last.extent, last.weight);
  return coalesce(Layout(std::move(modes)));
}

Layout logical_divide(const Layout& layout, const Tiler& tiler) { return by_mode(layout, tiler, divide); }
Layout zipped_divide(const Layout& layout, const Tiler& tiler) { return zip(logical_divide(layout, tiler), tiler); }
Layout logical_product(const Layout& block, const Tiler& tiler) { return by_mode(block, tiler, multiply); }
Layout zipped_product(const Layout& block, const Tiler& tiler) { return zip(logical_product(block, tiler), tiler); }

Layout unpack_rest(const Layout& zipped) {
  Modes modes = padded_modes(zipped.modes()[1], 0);
  modes.insert(modes.begin(), zipped.modes()[0]);
  return Layout(std::move(modes));
}

Layout blocked_product(const Layout& block, const Layout& tiler) { return interleaved_product(block, tiler, true); }
Layout raked_product(const Layout& block, const Layout& tiler) { return interleaved_product(block, tiler, false); }

TiledCopy::TiledCopy(const Layout& threads, const Layout& values)
    : owners(raked_product(numbering(threads, "threads"), numbering(values, "values"))),
      layout(compose(right_inverse(owners), pair({threads.size(), 1}, {values.size(), threads.size()}))) {}

Nested TiledCopy::tile() const {
  Nested shape;
  for (const Layout& mode : owners.modes()) shape.items.push_back({mode.size()});
  return shape;
}

Layout TiledCopy::partition(const Layout& data) const {
  Tiler tiler;
  for (const Layout& mode : owners.modes()) tiler.modes.push_back({Layout(mode.size(), 1)});
  const Layout tiles = zipped_divide(data, tiler);
  if (tiles.size() != data.size()) {
    throw LayoutError(cat("tiles of ", to_string(tile()), " do not divide ", to_string(data)));
  }
  Modes modes = padded_modes(compose(tiles.modes()[0], layout), 0);
  if (tiles.modes()[1].size() > 1) modes.push_back(tiles.modes()[1]);
  return Layout(std::move(modes));
}

}  // namespace lanewise::layout
