// Queues of work for a device.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "lanewise/device.h"
#include "lanewise/event.h"
#include "lanewise/geometry.h"
#include "lanewise/number.h"

namespace lanewise {

class Argument;
class Array;
class Kernel;
struct LaunchShape;
namespace runtime {
class QueueState;
}

/// A cheap handle to work that runs in order, asynchronously. The work goes on, and keeps its arrays alive, even if
/// every handle is dropped.
class Queue {
 public:
  /// A new queue, ordered with no other.
  explicit Queue(Device device = {});
  explicit Queue(std::string_view device_filter) : Queue(Device(device_filter)) {}
  /// A new queue whose work waits for earlier work on the default queue, and the other way round.
  static Queue linked(Device device = {});
  /// Borrows another library's stream, such as a `CUstream`.
  static Queue adopt(Device device, uintptr_t native_handle);

  /// Returns at once. Throws `LaunchError`, and changes nothing, if the launch is not valid.
  Event submit(const Kernel& kernel, const LaunchShape& shape, const std::vector<Argument>& arguments,
               const std::vector<Event>& depends = {}) const;
  /// Python's `kernel[blocks, threads, queue](...)`: it makes no event, which is cheaper, and waits if an argument is
  /// in the host's memory or the kernel has `debug=True`.
  void launch(const Kernel& kernel, const LaunchShape& shape, const std::vector<Argument>& arguments) const;
  /// `source` has the element type of `target`, and a shape that broadcasts to it. If it is ordinary host memory, it
  /// has been read when this returns.
  Event copy(const Array& target, const Array& source, const std::vector<Event>& depends = {}) const;
  /// Sets every element to `value`, converted to their type.
  Event fill(const Array& target, Number value, const std::vector<Event>& depends = {}) const;
  Event fill(const Array& target, Numeric auto value, const std::vector<Event>& depends = {}) const {
    return fill(target, Number::of(value), depends);
  }
  /// An event for this point of the queue. Later work also waits for `depends`, which may be of any device.
  Event barrier(const std::vector<Event>& depends = {}) const;

  Array empty(DType element, ShapeLike shape, Order order = Order::C) const;
  template <Numeric Value>
  Array empty(ShapeLike shape, Order order = Order::C) const;
  Array zeros(DType element, ShapeLike shape, Order order = Order::C) const;
  template <Numeric Value>
  Array zeros(ShapeLike shape, Order order = Order::C) const;
  /// A copy with no gaps, in Fortran order if `source` is.
  Array to_device(const Array& source) const;
  /// The elements in C order, which must be `Value`s. It waits for the queue.
  template <Numeric Value>
  std::vector<Value> to_host(const Array& source) const;

  /// Throws the first error that the work met, unless another wait already has.
  void wait() const;
  bool done() const;

  Device device() const;
  /// A `CUstream`, say. On the CPU, a number that means something only to `adopt`.
  uintptr_t native_handle() const;
  bool operator==(const Queue&) const = default;

  // For lanewise itself.
  explicit Queue(std::shared_ptr<runtime::QueueState> state) : state_(std::move(state)) {}
  runtime::QueueState& state() const { return *state_; }

 private:
  void read(const Array& source, Scalar element, void* target) const;

  std::shared_ptr<runtime::QueueState> state_;
};

}  // namespace lanewise
