#include "layout/layout.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "support/text.h"

namespace lanewise::layout {
namespace {

constexpr int kMostBits = 62;
constexpr int kMostParts = 256;
/// A swizzle need not spread offsets over more than the 32 banks.
constexpr int kMostSwizzledBits = 5;

int64_t bounded(__int128 value) {
  if (value >= int64_t{1} << kMostBits || -value >= int64_t{1} << kMostBits)
    throw LayoutError(cat("a layout's size and offsets must stay below 2**", kMostBits));
  return static_cast<int64_t>(value);
}

Layout compact_from(const Nested& shape, int64_t step) {
  if (shape.is_leaf()) return {shape.value, step};
  std::vector<Layout> modes;
  for (const Nested& item : shape.items) step = product(step, modes.emplace_back(compact_from(item, step)).size());
  return Layout(std::move(modes));
}

/// The only coalesced layout that can give `offset(0)` to `offset(size - 1)`: each mode is the longest even run.
std::optional<Layout> fit_mode(int64_t size, const auto& offset) {
  std::vector<Layout> leaves;
  for (int64_t done = 1; done < size; done *= leaves.back().size()) {
    const int64_t step = offset(done), left = size / done;
    int64_t extent = 2;
    while (extent < left && offset(extent * done) - offset((extent - 1) * done) == step) ++extent;
    if (left % extent != 0) return std::nullopt;
    leaves.emplace_back(extent, step);
  }
  return leaves.empty() ? Layout(1, 0) : leaves.size() == 1 ? leaves[0] : Layout(std::move(leaves));
}

std::optional<ComposedLayout> fit(std::span<const int64_t> table, std::span<const int64_t> extents, Swizzle swizzle) {
  const int64_t origin = swizzle(table[0]);
  const auto size = static_cast<int64_t>(table.size());
  std::vector<Layout> modes;
  int64_t pitch = size;
  for (const int64_t extent : extents) {
    pitch /= extent;
    std::optional<Layout> mode = fit_mode(extent, [&](int64_t k) { return swizzle(table[k * pitch]) - origin; });
    if (!mode) return std::nullopt;
    modes.push_back(std::move(*mode));
  }
  for (int64_t cell = 0; cell < size; ++cell) {
    int64_t offset = origin, rest = cell;
    for (size_t axis = modes.size(); axis-- > 0; rest /= extents[axis]) offset += modes[axis](rest % extents[axis]);
    if (swizzle(offset) != table[cell]) return std::nullopt;
  }
  return ComposedLayout{swizzle, origin, modes.size() == 1 ? modes[0] : Layout(std::move(modes))};
}

}  // namespace

int64_t product(int64_t a, int64_t b) { return bounded(__int128{a} * b); }

Layout::Layout(int64_t extent, int64_t step) : size_(bounded(extent)), step_(bounded(step)) {
  if (extent < 1) throw LayoutError(cat("a layout's extents must be positive, but one is ", extent));
  cosize_ += product(extent - 1, std::abs(step));
}

Layout::Layout(std::vector<Layout> modes) : modes_(std::move(modes)) {
  for (const Layout& mode : modes_) {
    size_ = product(size_, mode.size_);
    cosize_ = bounded(cosize_ + mode.cosize_ - 1);
    parts_ += mode.parts_;
  }
  if (parts_ > kMostParts)
    throw LayoutError(cat("a layout may have at most ", kMostParts, " modes, at all depths together"));
}

Layout Layout::of(const Nested& shape, const Nested& stride) {
  if (shape.items.size() != stride.items.size()) {
    throw LayoutError(
        cat("the shape ", to_string(shape), " and the stride ", to_string(stride), " are not nested alike"));
  }
  if (shape.is_leaf()) return {shape.value, stride.value};
  std::vector<Layout> modes;
  modes.reserve(shape.items.size());
  for (size_t k = 0; k < shape.items.size(); ++k) modes.push_back(of(shape.items[k], stride.items[k]));
  return Layout(std::move(modes));
}

Layout Layout::compact(const Nested& shape) { return compact_from(shape, 1); }

std::vector<Layout> Layout::leaves() const {
  if (is_leaf()) return {*this};
  std::vector<Layout> all;
  for (const Layout& mode : modes_) {
    for (Layout& leaf : mode.leaves()) all.push_back(std::move(leaf));
  }
  return all;
}

Nested Layout::shape() const {
  Nested shape{is_leaf() ? size_ : 0};
  for (const Layout& mode : modes_) shape.items.push_back(mode.shape());
  return shape;
}

Nested Layout::stride() const {
  Nested stride{step_};
  for (const Layout& mode : modes_) stride.items.push_back(mode.stride());
  return stride;
}

int64_t Layout::operator()(int64_t index) const {
  if (index < 0) throw LayoutError(cat("a coordinate cannot be negative, but one is ", index));
  if (is_leaf()) return product(index, step_);
  int64_t offset = 0;
  for (const Layout& mode : modes_) {
    offset += mode(&mode == &modes_.back() ? index : index % mode.size_);
    index /= mode.size_;
  }
  return offset;
}

int64_t Layout::operator()(const Nested& coordinate) const {
  if (coordinate.is_leaf()) return (*this)(coordinate.value);
  if (coordinate.items.size() != modes().size()) {
    throw LayoutError(cat("the coordinate ", to_string(coordinate), " does not fit the shape ", to_string(shape())));
  }
  int64_t offset = 0;
  for (size_t k = 0; k < modes().size(); ++k) offset = bounded(offset + modes()[k](coordinate.items[k]));
  return offset;
}

Swizzle::Swizzle(int bits, int base, int shift) : bits_(bits), base_(base), shift_(shift) {
  const int64_t distance = std::abs(int64_t{shift});
  if (bits < 0 || base < 0 || distance < bits || distance + bits + base > kMostBits) {
    throw LayoutError(cat(to_string(*this), " is not valid: it needs 0 <= bits <= |shift|, 0 <= base, and",
                          " both fields within ", kMostBits, " bits"));
  }
}

std::vector<Swizzle> swizzles_within(int64_t size) {
  const int width = static_cast<int>(std::bit_width(static_cast<uint64_t>(size - 1)));
  const int whole = std::countr_zero(static_cast<uint64_t>(size));
  std::vector<Swizzle> swizzles;
  for (int bits = 1; bits <= kMostSwizzledBits; ++bits) {
    for (int base = 0; base + bits <= whole; ++base) {
      for (int shift = bits; base + shift + bits <= width; ++shift) swizzles.emplace_back(bits, base, shift);
    }
  }
  return swizzles;
}

std::optional<ComposedLayout> recover(std::span<const int64_t> table, std::span<const int64_t> extents) {
  if (table.empty() || extents.empty()) return std::nullopt;
  const auto [lowest, highest] = std::minmax_element(table.begin(), table.end());
  if (*lowest < 0) return std::nullopt;
  if (auto plain = fit(table, extents, {})) return plain;
  const auto span = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(bounded(*highest)) + 1));
  for (const Swizzle& swizzle : swizzles_within(span)) {
    if (auto swizzled = fit(table, extents, swizzle)) return swizzled;
  }
  return std::nullopt;
}

std::string to_string(const Nested& nested) {
  if (nested.is_leaf()) return cat(nested.value);
  return cat('(', join(nested.items, ",", [](const Nested& item) { return to_string(item); }), ')');
}

std::string to_string(const Layout& layout) { return cat(to_string(layout.shape()), ':', to_string(layout.stride())); }

std::string to_string(const Swizzle& swizzle) {
  return cat("Swizzle(", swizzle.bits(), ", ", swizzle.base(), ", ", swizzle.shift(), ')');
}

std::string to_string(const ComposedLayout& layout) {
  std::string inner = cat(layout.offset == 0 ? "" : cat(layout.offset, " + "), to_string(layout.layout));
  if (layout.swizzle.bits() == 0) return inner;
  return cat(to_string(layout.swizzle), " o ", layout.offset == 0 ? inner : cat('(', inner, ')'));
}

}  // namespace lanewise::layout
