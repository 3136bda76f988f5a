#include "lanewise/geometry.h"

#include <algorithm>
#include <stdexcept>

#include "runtime/memory/strides.h"
#include "support/text.h"

namespace lanewise {
namespace {

[[noreturn]] void reject(const auto&... pieces) { throw std::invalid_argument(cat(pieces...)); }

Extents reversed(const Extents& extents) { return {extents.rbegin(), extents.rend()}; }

/// `shape` with its -1, if it has one, replaced so that it holds `size` elements.
Extents resolve(Extents shape, int64_t size) {
  const std::string problem = cat("cannot reshape an array of size ", size, " into shape ", to_string(shape));
  const auto unknown = std::find(shape.begin(), shape.end(), -1);
  if (unknown != shape.end()) *unknown = 1;
  int64_t known = 1;
  for (const int64_t extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(known, extent, &known)) reject(problem);
  }
  if (unknown == shape.end() ? known != size : known == 0 || size % known != 0) reject(problem);
  if (unknown != shape.end()) *unknown = size / known;
  return shape;
}

/// Strides for `new_shape` that visit the elements of `from`, which is not empty, in C order.
std::optional<Extents> regroup(const Geometry& from, const Extents& new_shape) {
  Extents strides(new_shape.size());
  // Old axes that adjoin in memory form a run, and each new axis must divide what is left of one run.
  int old_axis = from.ndim() - 1;
  int64_t left = 1;
  int64_t stride = from.element.size();
  for (size_t axis = new_shape.size(); axis-- > 0;) {
    while (left % new_shape[axis] != 0) {
      while (from.shape[old_axis] == 1) --old_axis;
      if (left == 1) stride = from.strides[old_axis];
      if (from.strides[old_axis] != stride * left) return std::nullopt;
      left *= from.shape[old_axis--];
    }
    strides[axis] = stride;
    stride *= new_shape[axis];
    left /= new_shape[axis];
  }
  return strides;
}

}  // namespace

std::string to_string(std::span<const int64_t> extents) {
  return cat('(', join(extents, ", "), extents.size() == 1 ? ",)" : ")");
}

Geometry Geometry::dense(DType element, Extents shape, Order order) {
  Extents strides(shape.size());
  int64_t stride = element.size();
  for (size_t i = 0; i < shape.size(); ++i) {
    const size_t axis = order == Order::Fortran ? i : shape.size() - 1 - i;
    if (shape[axis] < 0) reject("an array's extents cannot be negative: got ", to_string(shape));
    strides[axis] = stride;
    if (__builtin_mul_overflow(stride, std::max<int64_t>(shape[axis], 1), &stride)) {
      reject("an array of shape ", to_string(shape), " is too big");
    }
  }
  return {std::move(element), std::move(shape), std::move(strides)};
}

int64_t Geometry::size() const {
  int64_t product = 1;
  for (const int64_t extent : shape) product *= extent;
  return product;
}

bool Geometry::is_contiguous(Order order) const { return runtime::Strides::of(*this).is_contiguous(order); }

Order Geometry::order() const { return runtime::Strides::of(*this).order(); }

std::optional<Geometry> Geometry::reshaped(Extents new_shape, Order order) const {
  new_shape = resolve(std::move(new_shape), size());
  if (size() == 0) return dense(element, new_shape, order);
  const bool fortran = order == Order::Fortran;
  const std::optional<Extents> new_strides =
      fortran ? regroup({element, reversed(shape), reversed(strides)}, reversed(new_shape)) : regroup(*this, new_shape);
  if (!new_strides) return std::nullopt;
  return Geometry{element, new_shape, fortran ? reversed(*new_strides) : *new_strides};
}

Geometry Geometry::transposed(std::span<const int64_t> axes) const {
  Geometry result{element};
  std::vector<bool> taken(shape.size());
  for (int64_t axis : axes) {
    if (axis < 0) axis += ndim();
    if (axis < 0 || axis >= ndim() || taken[axis]) break;
    taken[axis] = true;
    result.shape.push_back(shape[axis]);
    result.strides.push_back(strides[axis]);
  }
  if (axes.size() != shape.size() || result.ndim() != ndim()) {
    reject("invalid axes list ", to_string(axes), ": expected each of the array's ", ndim(), " axes once");
  }
  return result;
}

Geometry Geometry::viewed_as(const DType& other) const {
  Geometry result{other, shape, strides};
  if (other.size() == element.size()) return result;
  if (shape.empty() || (shape.back() != 1 && size() != 0 && strides.back() != element.size())) {
    reject("to change to a dtype of a different size, the last axis must be contiguous");
  }
  const int64_t row_bytes = shape.back() * element.size();
  if (other.size() == 0 || row_bytes % other.size() != 0) {
    reject("the last axis has ", row_bytes, " bytes, which is not a multiple of the new dtype's ", other.size());
  }
  result.shape.back() = row_bytes / other.size();
  result.strides.back() = other.size();
  return result;
}

Geometry Geometry::broadcast_to(const Extents& new_shape) const {
  Geometry result{element, new_shape, Extents(new_shape.size())};
  for (int axis = 0; axis < ndim(); ++axis) {
    const int new_axis = axis + result.ndim() - ndim();
    if (new_axis >= 0 && shape[axis] == new_shape[new_axis]) {
      result.strides[new_axis] = strides[axis];
    } else if (shape[axis] != 1) {
      reject("cannot copy an array of shape ", to_string(shape), " into one of shape ", to_string(new_shape));
    }
  }
  return result;
}

}  // namespace lanewise
