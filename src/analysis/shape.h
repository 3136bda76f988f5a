// How a value differs from lane to lane.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ir/expr.h"

namespace lanewise::analysis {

/// Describes the active lanes only. Lane `k` of an integer that is not varying holds `base + k * stride`, wrapped.
struct Shape {
  enum class Kind : uint8_t {
    Unknown,  ///< Not assigned yet: the start of the analysis.
    Affine,   ///< The stride is `stride`. If that is 0 the value is uniform, as one of any type can be.
    Strided,  ///< The stride is known only at run time.
    Varying,
    Scattered,  ///< Varying, and derived from a load, a hash or a float, so hardly ever regular by luck.
  };
  Kind kind = Kind::Unknown;
  int64_t stride = 0;
  int alignment = 0;   ///< `base` has this many low bits that are zero.
  bool jumps = false;  ///< It is loaded or hashed, so the values of neighbouring lanes are not even near each other.

  static Shape uniform(int alignment = 0) { return {Kind::Affine, 0, alignment}; }
  static Shape varying() { return {Kind::Varying}; }
  static Shape loaded() { return {.kind = Kind::Scattered, .jumps = true}; }

  bool is_uniform() const { return kind == Kind::Affine && stride == 0; }
  bool is_varying() const { return kind >= Kind::Varying; }
  Shape join(const Shape& other) const;
  bool operator==(const Shape&) const = default;
};

/// The shape of an operation that is not a leaf, in a gang of `width`.
Shape shape_from_operands(const ir::Node& node, std::span<const Shape> operands, int width);

/// The range of `base + k * stride` over all lanes, without wrapping, if the active lanes of an affine value lie in
/// `active`.
ir::Interval whole_gang_range(ir::Interval active, int64_t stride, int width);

/// How to extend the base of an affine value so that nothing wraps between it and the active lanes: true for a signed
/// extension. Nothing if neither is sure to work.
std::optional<bool> base_is_signed(const ir::Node& value, int64_t stride, int width);

}  // namespace lanewise::analysis
