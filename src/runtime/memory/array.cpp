#include "lanewise/array.h"

#include <algorithm>
#include <stdexcept>

#include "runtime/device/device_state.h"
#include "runtime/memory/memory.h"
#include "runtime/memory/strides.h"
#include "runtime/queue/queue_state.h"
#include "support/text.h"

namespace lanewise {
namespace {

using runtime::Bounds;
using runtime::Memory;
using runtime::MemoryKind;

/// The bounds of a geometry that somebody else made up.
Bounds checked_bounds(const Geometry& geometry) {
  if (geometry.strides.size() != geometry.shape.size()) {
    throw std::invalid_argument(
        cat("the strides ", to_string(geometry.strides), " do not fit the shape ", to_string(geometry.shape)));
  }
  Geometry::dense(geometry.element, geometry.shape);
  double reach = 0;
  for (int axis = 0; axis < geometry.ndim(); ++axis) {
    reach += std::abs(static_cast<double>(geometry.strides[axis])) * static_cast<double>(geometry.shape[axis]);
  }
  if (reach > 0x1p62) throw std::invalid_argument(cat("an array of shape ", to_string(geometry.shape), " is too big"));
  return runtime::Strides::of(geometry).bounds();
}

Array allocate(Device device, MemoryKind kind, const runtime::QueueState* queue, Geometry geometry) {
  const Bounds bounds = checked_bounds(geometry);
  auto memory = Memory::allocate(device.state(), bounds.end - bounds.begin, kind, queue);
  std::byte* data = memory->data() - bounds.begin;
  return {std::move(memory), data, std::move(geometry)};
}

MemoryKind kind_of(HostMemory kind) {
  return kind == HostMemory::Pinned   ? MemoryKind::Pinned
         : kind == HostMemory::Mapped ? MemoryKind::Mapped
                                      : MemoryKind::Managed;
}

void check_axis(int axis, const Geometry& geometry) {
  if (axis < 0 || axis >= geometry.ndim()) {
    throw std::out_of_range(cat("too many indices for an array of ", geometry.ndim(), " dimensions"));
  }
}

[[noreturn]] void refuse_index(int64_t index, int axis, int64_t extent) {
  throw std::out_of_range(cat("index ", index, " is out of bounds for axis ", axis, " with size ", extent));
}

}  // namespace

Array::Array(std::shared_ptr<Memory> memory, std::byte* data, Geometry geometry, bool writable)
    : memory_(std::move(memory)), data_(data), geometry_(std::move(geometry)), writable_(writable) {}

Array::Array(const Queue& queue, Geometry geometry)
    : Array(allocate(queue.device(), MemoryKind::Device, &queue.state(), std::move(geometry))) {}

Array::Array(Device device, HostMemory kind, Geometry geometry)
    : Array(allocate(device, kind_of(kind), nullptr, std::move(geometry))) {}

Array Array::on_host(void* data, Geometry geometry, std::shared_ptr<void> owner, bool writable) {
  const Bounds bounds = checked_bounds(geometry);
  auto* first = static_cast<std::byte*>(data);
  const size_t bytes = bounds.end - bounds.begin;
  std::shared_ptr<Memory> memory = Memory::holding(first + bounds.begin, bytes);
  if (!memory) memory = Memory::borrow(nullptr, first + bounds.begin, bytes, std::move(owner));
  first += memory->mapping_offset();
  return {std::move(memory), first, std::move(geometry), writable};
}

Array Array::on_device(Device device, void* data, Geometry geometry, std::shared_ptr<void> owner, bool writable) {
  const Bounds bounds = checked_bounds(geometry);
  auto* first = static_cast<std::byte*>(data);
  auto memory = Memory::borrow(&device.state(), first + bounds.begin, bounds.end - bounds.begin, std::move(owner));
  return {std::move(memory), first, std::move(geometry), writable};
}

std::optional<Device> Array::device() const {
  if (memory_->device() == nullptr) return std::nullopt;
  return Device(*memory_->device());
}

ArrayType Array::type() const {
  const auto strides = runtime::Strides::of(geometry_);
  return {element(), geometry_.ndim(), strides.order(), strides.unit(data_, element().alignment())};
}

std::byte* Array::share() const {
  memory_->share();
  return data_;
}

Array Array::reshape(const ShapeLike& shape, Order order) const {
  if (std::optional<Geometry> reshaped = geometry_.reshaped(shape, order)) return view(std::move(*reshaped));
  throw std::invalid_argument(cat("an array with the strides ", to_string(geometry_.strides), " cannot take the shape ",
                                  to_string(shape), " without a copy"));
}

Array Array::view(Geometry geometry, int64_t offset) const {
  return {memory_, data_ + offset, std::move(geometry), writable_};
}

Array Array::slice(int axis, int64_t start, int64_t count, int64_t step) const {
  check_axis(axis, geometry_);
  const int64_t extent = geometry_.shape[axis];
  Geometry sliced = geometry_;
  sliced.shape[axis] = std::max<int64_t>(count, 0);
  if (count <= 0) return view(std::move(sliced));
  if (start < 0 || start >= extent) refuse_index(start, axis, extent);
  if (count > 1) {
    int64_t last = 0;
    const bool overflows = __builtin_mul_overflow(count - 1, step, &last) || __builtin_add_overflow(last, start, &last);
    if (overflows || last < 0 || last >= extent) refuse_index(last, axis, extent);
    sliced.strides[axis] *= step;
  }
  return view(std::move(sliced), start * geometry_.strides[axis]);
}

Array Array::at(int axis, int64_t index) const {
  check_axis(axis, geometry_);
  const int64_t extent = geometry_.shape[axis];
  if (index < -extent || index >= extent) refuse_index(index, axis, extent);
  Geometry rest = geometry_;
  rest.shape.erase(rest.shape.begin() + axis);
  rest.strides.erase(rest.strides.begin() + axis);
  return view(std::move(rest), (index < 0 ? index + extent : index) * geometry_.strides[axis]);
}

}  // namespace lanewise
