// Arrays in a device's memory, or in the host's.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include "lanewise/device.h"
#include "lanewise/geometry.h"
#include "lanewise/number.h"
#include "lanewise/queue.h"

namespace lanewise {

namespace runtime {
class Memory;
}

enum class HostMemory : uint8_t {
  Pinned,   ///< Copies to and from it do not block.
  Mapped,   ///< Pinned, and kernels use it in place.
  Managed,  ///< Moves to whichever side uses it.
};

/// A `std::vector`, `std::array`, `std::span` or C array of numbers, or the like.
template <class Range>
concept NumericRange = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
                       Numeric<std::ranges::range_value_t<Range>>;

/// A view of shared memory: copies of an `Array` name the same elements. Queued work keeps the memory alive.
class Array {
 public:
  /// Uninitialised memory of the queue's device, aligned to 256 bytes. Throws `DeviceError` if there is not enough.
  Array(const Queue& queue, Geometry geometry);
  /// Uninitialised memory that the host can use too.
  Array(Device device, HostMemory kind, Geometry geometry);
  /// The elements of `values` in place, read-only if they are const. They must last until the work that uses them has
  /// ended. A temporary container is moved here, and does.
  template <NumericRange Range>
  Array(Range&& values) : Array(over(std::forward<Range>(values))) {}

  /// The caller's host memory. `owner` is kept until the last work that uses it has ended.
  static Array on_host(void* data, Geometry geometry, std::shared_ptr<void> owner = {}, bool writable = true);
  /// The same for memory that another library allocated on `device`.
  static Array on_device(Device device, void* data, Geometry geometry, std::shared_ptr<void> owner = {},
                         bool writable = true);

  const Geometry& geometry() const { return geometry_; }
  const Extents& shape() const { return geometry_.shape; }
  int ndim() const { return geometry_.ndim(); }
  int64_t size() const { return geometry_.size(); }
  const DType& element() const { return geometry_.element; }
  bool writable() const { return writable_; }
  /// Absent for ordinary and pinned host memory, which any device takes.
  std::optional<Device> device() const;
  /// The type that it has as a kernel's argument.
  ArrayType type() const;

  /// The address of the first element, for use in work on our queues.
  std::byte* data() const { return data_; }
  /// The same address, for use by the host or another library.
  std::byte* share() const;

  /// The same elements in another shape, of which one extent may be -1. Throws `std::invalid_argument` if their number
  /// differs, or that would need a copy.
  Array reshape(const ShapeLike& shape, Order order = Order::C) const;
  /// Other elements of the same memory, the first of them `offset` bytes from this array's first.
  Array view(Geometry geometry, int64_t offset = 0) const;
  /// `count` positions along `axis`, from `start`. Throws `std::out_of_range` if one is outside.
  Array slice(int axis, int64_t start, int64_t count, int64_t step = 1) const;
  /// One position along `axis`, without that axis. A negative index counts from the end.
  Array at(int axis, int64_t index) const;

  // For lanewise itself.
  Array(std::shared_ptr<runtime::Memory> memory, std::byte* data, Geometry geometry, bool writable = true);
  const std::shared_ptr<runtime::Memory>& memory() const { return memory_; }

 private:
  template <class Range>
  static Array over(Range&& values, std::shared_ptr<void> owner = {}) {
    if constexpr (std::ranges::borrowed_range<Range>) {
      using Value = std::ranges::range_value_t<Range>;
      auto* first = std::ranges::data(values);
      return on_host(const_cast<Value*>(first), Geometry::dense(scalar_of<Value>, ShapeLike(std::ranges::size(values))),
                     std::move(owner), !std::is_const_v<std::remove_pointer_t<decltype(first)>>);
    } else {
      const auto kept = std::make_shared<std::remove_const_t<Range>>(std::forward<Range>(values));
      return over(*kept, kept);
    }
  }

  std::shared_ptr<runtime::Memory> memory_;
  std::byte* data_;
  Geometry geometry_;
  bool writable_ = true;
};

template <Numeric Value>
Array Queue::empty(ShapeLike shape, Order order) const {
  return empty(scalar_of<Value>, std::move(shape), order);
}

template <Numeric Value>
Array Queue::zeros(ShapeLike shape, Order order) const {
  return zeros(scalar_of<Value>, std::move(shape), order);
}

template <Numeric Value>
std::vector<Value> Queue::to_host(const Array& source) const {
  // `std::vector<bool>` has no array to copy to.
  using Stored = std::conditional_t<std::same_as<Value, bool>, uint8_t, Value>;
  std::vector<Stored> values(static_cast<size_t>(source.size()));
  read(source, scalar_of<Value>, values.data());
  if constexpr (std::same_as<Value, bool>) {
    return {values.begin(), values.end()};
  } else {
    return values;
  }
}

}  // namespace lanewise
