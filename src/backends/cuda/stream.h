// CUDA's streams.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "backends/cuda/context.h"
#include "backends/cuda/transfers.h"
#include "runtime/backend.h"

namespace lanewise::cuda {

class Program;

class Stream final : public runtime::Stream {
 public:
  enum class Ownership { Owned, Borrowed, Legacy };

  Stream(Context& context, Transfers& transfers, runtime::Listener& listener, StreamHandle handle, Ownership ownership)
      : context_(context), transfers_(transfers), listener_(listener), handle_(handle), ownership_(ownership) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() override;

  void launch(const runtime::Launch& launch) override;
  void copy(const runtime::Transfer& transfer, runtime::Direction direction) override;
  void fill(const runtime::Transfer& transfer) override;
  void call(std::function<void()> function) override;

  std::shared_ptr<runtime::Marker> mark(bool timed) override;
  void wait_for(const std::shared_ptr<runtime::Marker>& marker) override;
  bool wait(std::chrono::nanoseconds patience) override;

  /// A CUDA graph, if one can hold all of the commands. Defined in graph.cpp.
  std::unique_ptr<runtime::Batch> batch(const std::function<void(runtime::Stream&)>& commands) override;

  /// A graph holds the slots of its launches, and gives them back at its end, when a replay may still be running.
  std::shared_ptr<FaultSlot> slot_for_graph(const Program& program, const runtime::Launch& launch);
  void take_back(const std::vector<std::shared_ptr<FaultSlot>>& slots);

  void catch_up() override;
  bool must_last() const override { return was_captured_; }

  uintptr_t native_handle() const override { return static_cast<uintptr_t>(handle_); }

 private:
  /// Host memory that the GPU uses too.
  struct Mailbox {
    std::atomic<uint32_t> calls_ended = 0;
  };

  /// Whether another library is recording this stream's work into a graph. Needs the context's scope.
  bool is_being_captured() const;
  std::shared_ptr<runtime::Marker> record(bool timed);
  /// Null unless the stream is borrowed.
  std::shared_ptr<runtime::Marker> last_known_point();

  // These need the context's scope and `state_mutex_`.
  Mailbox& mailbox();
  std::shared_ptr<FaultSlot> slot_for(const Program& program, const runtime::Launch& launch);
  /// For a kernel with a grid barrier or a fault to report. A stream runs one kernel at a time, so its launches share
  /// the barrier's memory.
  void launch_with_state(const Program& program, const runtime::Launch& launch, bool is_captured);

  Context& context_;
  Transfers& transfers_;
  runtime::Listener& listener_;
  const StreamHandle handle_;
  const Ownership ownership_;
  std::atomic<bool> has_printed_ = false, was_captured_ = false;
  const runtime::ThreadNumber creator_ = runtime::calling_thread();

  std::mutex point_mutex_;
  std::shared_ptr<runtime::Marker> point_;

  std::mutex state_mutex_;
  std::byte* grid_word_ = nullptr;
  bool is_grid_word_clear_ = false;
  Mailbox* mailbox_ = nullptr;
  uint32_t calls_made_ = 0;
  std::vector<std::shared_ptr<FaultSlot>> slots_;  ///< Of recent launches.
  /// What other libraries' graphs refer to. Nothing tells when those are destroyed.
  std::set<std::shared_ptr<runtime::Program>> captured_programs_;
  std::set<std::shared_ptr<FaultSlot>> captured_slots_;
};

}  // namespace lanewise::cuda
