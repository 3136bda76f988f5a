// The end of a piece of queued work.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

namespace lanewise {

namespace runtime {
struct EventState;
}

/// A cheap handle. Its times are nanoseconds on `std::chrono::steady_clock`.
class Event {
 public:
  /// Throws the first error of the event's queue that no wait has thrown yet.
  void wait() const;
  bool done() const;

  int64_t submit_ns() const;
  /// These three wait for the work to end.
  int64_t start_ns() const;
  int64_t end_ns() const;
  /// From the end of `earlier` to the end of this, on the device's own clock if both have the same device.
  int64_t nanoseconds_since(const Event& earlier) const;

  /// A `CUevent`, say; 0 on the CPU.
  uintptr_t native_handle() const;

  // For lanewise itself.
  explicit Event(std::shared_ptr<const runtime::EventState> state) : state_(std::move(state)) {}
  const runtime::EventState& state() const { return *state_; }

 private:
  std::shared_ptr<const runtime::EventState> state_;
};

}  // namespace lanewise
