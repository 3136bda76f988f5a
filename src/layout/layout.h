// CuTe's layouts: functions from coordinates to offsets. Bad operands throw `LayoutError`.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lanewise/error.h"

namespace lanewise::layout {

class LayoutError : public Error {
 public:
  using Error::Error;
};

/// An integer, or a tuple of these: a shape, a stride or a coordinate.
struct Nested {
  int64_t value = 0;
  std::vector<Nested> items = {};  ///< Empty for an integer.

  bool is_leaf() const { return items.empty(); }
  bool operator==(const Nested&) const = default;
};

/// One extent with its stride, or a tuple of layouts, its modes. The leftmost mode varies fastest.
class Layout {
 public:
  Layout(int64_t extent, int64_t step);
  explicit Layout(std::vector<Layout> modes);
  static Layout of(const Nested& shape, const Nested& stride);
  /// The layout that numbers the coordinates of `shape` in order.
  static Layout compact(const Nested& shape);

  bool is_leaf() const { return modes_.empty(); }
  /// A leaf is its own only mode.
  std::span<const Layout> modes() const { return is_leaf() ? std::span(this, 1) : std::span(modes_); }
  std::vector<Layout> leaves() const;
  Nested shape() const;
  Nested stride() const;
  /// The stride of a leaf.
  int64_t step() const { return step_; }
  int64_t size() const { return size_; }
  /// The distance from the lowest offset to the highest, plus 1.
  int64_t cosize() const { return cosize_; }

  /// Past `size()`, the last mode runs on.
  int64_t operator()(int64_t index) const;
  int64_t operator()(const Nested& coordinate) const;
  bool operator==(const Layout&) const = default;

 private:
  std::vector<Layout> modes_;
  int64_t size_ = 1, step_ = 0, cosize_ = 1;
  int parts_ = 1;  ///< Itself and its modes, at any depth.
};

/// Exclusive-ors one field of `bits` bits into another. The lower field starts at bit `base`, and the other `|shift|`
/// bits above it. A positive shift changes the lower field.
class Swizzle {
 public:
  Swizzle() = default;
  Swizzle(int bits, int base, int shift);

  int bits() const { return bits_; }
  int base() const { return base_; }
  int shift() const { return shift_; }
  /// The field that is read.
  int64_t mask() const { return ((int64_t{1} << bits_) - 1) << (base_ + (shift_ > 0 ? shift_ : 0)); }

  int64_t operator()(int64_t offset) const {
    return offset ^ (shift_ >= 0 ? (offset & mask()) >> shift_ : (offset & mask()) << -shift_);
  }
  bool operator==(const Swizzle&) const = default;

 private:
  int bits_ = 0, base_ = 0, shift_ = 0;
};

/// The swizzles that only permute the offsets below `size`, the simplest first.
std::vector<Swizzle> swizzles_within(int64_t size);

/// `swizzle(offset + layout(coordinate))`.
struct ComposedLayout {
  Swizzle swizzle;
  int64_t offset;
  Layout layout;

  int64_t operator()(const auto& coordinate) const { return swizzle(offset + layout(coordinate)); }
  bool operator==(const ComposedLayout&) const = default;
};

/// The simplest layout, with a mode for each of `extents`, that gives the row-major `table`. A table that holds a
/// negative number has none.
std::optional<ComposedLayout> recover(std::span<const int64_t> table, std::span<const int64_t> extents);

/// `a * b`, which must fit.
int64_t product(int64_t a, int64_t b);

std::string to_string(const Nested& nested);
/// Such as "(4,(2,4)):(2,(1,8))".
std::string to_string(const Layout& layout);
std::string to_string(const Swizzle& swizzle);
std::string to_string(const ComposedLayout& layout);

}  // namespace lanewise::layout
