// A device's primary context, which CuPy, PyTorch and JAX use too, and the driver's objects that belong to it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "backends/cuda/api.h"
#include "backends/cuda/compiler.h"
#include "backends/cuda/faults.h"

namespace lanewise::cuda {

class Context {
 public:
  /// Makes a context the thread's current one while it lives. What was current before is put back afterwards.
  class Scope {
   public:
    explicit Scope(Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    std::optional<ContextHandle> displaced_;
  };

  /// While another library captures a graph, the driver forbids the whole process to allocate, or to ask how far any
  /// work has come, and spoils the capture if it does. This scope lifts that for its thread.
  class RelaxedScope {
   public:
    explicit RelaxedScope(Context& context) : scope_(context) { api().exchange_capture_mode.unchecked(&mode_); }
    RelaxedScope(const RelaxedScope&) = delete;
    RelaxedScope& operator=(const RelaxedScope&) = delete;
    ~RelaxedScope() { api().exchange_capture_mode.unchecked(&mode_); }

   private:
    Scope scope_;
    int mode_ = kCaptureRelaxed;
  };

  Context(int device, Target target) : device_(device), target_(target) {}

  const Target& target() const { return target_; }
  /// The child of a fork cannot use its parent's driver.
  void abandon() { abandoned_ = true; }
  bool is_abandoned() const { return abandoned_; }

  /// Gives something back to the driver. After a fault, a fork or the driver's exit that fails, and need not succeed.
  void clean_up(auto&& release) noexcept {
    try {
      const RelaxedScope scope(*this);
      release();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  // The rest needs a scope, apart from what is noexcept.

  ModuleHandle load(const std::string& image);
  /// Unloads a module once the device has been idle, as its kernels may still be running.
  void retire(ModuleHandle module) noexcept;
  /// Waits for everything on the device.
  void synchronize();

  Faults& faults() { return faults_; }

  EventHandle take_event(bool timed);
  void give_back(EventHandle event, bool timed) noexcept;
  /// When a timed event was reached, on the clock of `runtime::now_ns`.
  int64_t time_of(EventHandle event);

 private:
  ContextHandle handle();

  const int device_;
  const Target target_;
  std::atomic<ContextHandle> handle_ = {};
  bool abandoned_ = false;

  Faults faults_;

  std::mutex mutex_;
  std::vector<ModuleHandle> retired_;
  std::array<std::vector<EventHandle>, 2> spare_events_;  ///< Untimed, then timed.

  /// An event whose time on the host's clock is known.
  std::mutex clock_mutex_;
  StreamHandle clock_stream_ = {};
  EventHandle reference_ = {};
  int64_t reference_ns_ = 0;
};

/// Both events are timed and reached.
int64_t nanoseconds_between(EventHandle earlier, EventHandle later);

}  // namespace lanewise::cuda
