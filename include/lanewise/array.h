// Arrays in a device's memory, or in the host's.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "lanewise/device.h"
#include "lanewise/geometry.h"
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

/// A view of shared memory: copies of an `Array` name the same elements. Queued work keeps the memory alive.
class Array {
 public:
  /// Uninitialised memory of the queue's device, aligned to 256 bytes. Throws `DeviceError` if there is not enough.
  Array(const Queue& queue, Geometry geometry);
  /// Uninitialised memory that the host can use too.
  Array(Device device, HostMemory kind, Geometry geometry);
  Array(std::shared_ptr<runtime::Memory> memory, std::byte* data, Geometry geometry, bool writable = true);

  /// The caller's host memory. `owner` is kept until the last work that uses it has ended.
  static Array on_host(void* data, Geometry geometry, std::shared_ptr<void> owner = {}, bool writable = true);
  /// The same for memory that another library allocated on `device`.
  static Array on_device(Device device, void* data, Geometry geometry, std::shared_ptr<void> owner = {},
                         bool writable = true);

  const Geometry& geometry() const { return geometry_; }
  const Extents& shape() const { return geometry_.shape; }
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

  /// Other elements of the same memory, the first of them `offset` bytes from this array's first.
  Array view(Geometry geometry, int64_t offset = 0) const;
  /// `count` positions along `axis`, from `start`. Throws `std::out_of_range` if one is outside.
  Array slice(int axis, int64_t start, int64_t count, int64_t step = 1) const;
  /// One position along `axis`, without that axis. A negative index counts from the end.
  Array at(int axis, int64_t index) const;

  const std::shared_ptr<runtime::Memory>& memory() const { return memory_; }

 private:
  std::shared_ptr<runtime::Memory> memory_;
  std::byte* data_;
  Geometry geometry_;
  bool writable_ = true;
};

}  // namespace lanewise
