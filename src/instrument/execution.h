// Runs one launch of an instrumented kernel, and turns its hooks into what a listener hears.
#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <memory>
#include <vector>

#include "backends/cpu/kernel_job.h"
#include "instrument/listener.h"
#include "instrument/waits.h"

namespace lanewise::instrument {

/// Blocks that wait are set aside while others run, as many at once as a GPU would hold. So a wait is called a deadlock
/// only if no order of running could end it.
class Execution final : private cpu::Observer {
 public:
  Execution(const Launch& launch, const runtime::Launch& compiled, BlockListener& listener, runtime::Listener& reports);

  /// Says whether every thread reached its end.
  bool run();

  // These two may be called from another thread meanwhile.
  void cancel() { stop(kCancelled); }
  uint64_t blocks_done() const { return blocks_done_.load(std::memory_order_relaxed); }

 private:
  /// The reasons for generated code to stop.
  static constexpr uint32_t kBlockGivenUp = 1, kCancelled = 2;

  struct Seat {
    Block block;
    std::unique_ptr<cpu::BlockRunner> runner;
    Waits waits;
    int64_t stalled_at = 0;  ///< The version of memory with which it could not go on, or 0 if it only paused.
  };

  void on_fault(const cpu::Fault& fault) noexcept override;
  void on_print(ir::SiteId site, std::span<const std::string> values) noexcept override;
  void on_hook(const cpu::HookCall& call) noexcept override;
  void dispatch(const cpu::HookCall& call);
  void count_stray(const Event& event);
  void access(const Probe& probe, const Event& event);
  void spin(const Probe& probe, const Event& event);

  void stop(uint32_t reason) { stopped_.fetch_or(reason); }
  Seat& take_seat(uint64_t block);
  void run_block(Seat& seat, bool is_new);
  void end_block(Seat& seat);
  bool resume_stalled();
  void give_up_stalled();
  void open_grid_barrier();

  const Launch& launch_;
  const cpu::CpuProgram& program_;
  BlockListener& listener_;
  runtime::Listener& reports_;
  std::vector<cpu::ByteRange> bounds_;
  std::atomic<uint32_t> stopped_ = 0;
  cpu::Frame frame_;

  std::deque<Seat> seats_;
  std::vector<Seat*> free_, stalled_, at_grid_barrier_;
  Seat* running_ = nullptr;
  /// Grows whenever something happens that could end a wait.
  int64_t version_ = 1;
  int64_t stray_indices_ = 0;  ///< Since the running block last got its turn.
  bool is_complete_ = true;
  std::atomic<uint64_t> blocks_done_ = 0;
  std::exception_ptr error_;
};

}  // namespace lanewise::instrument
