// Runs one launch of a tapped kernel on the CPU's workers.
#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "backends/cpu/kernel_job.h"

namespace lanewise::instrument {

class Crew final : private cpu::Observer {
 public:
  /// `attend(blocks done)` is called now and then on the thread that waits. What it throws stops the work, and is
  /// thrown on once that has ended.
  Crew(const runtime::Launch& compiled, runtime::Listener& reports, std::function<void(uint64_t)> attend);

  /// How many workers the launch can keep busy.
  int size() const { return size_; }
  /// As `cpu::Executable::thread_step`.
  uint32_t thread_step() const { return program_.executable.thread_step(frame_.block); }

  /// Calls `work(k)` for each `k` below `workers`, at the same time, and throws what one of them throws.
  void run(int workers, const std::function<void(int)>& work);
  /// For each of at most `size()` workers: takes blocks, in increasing order, until there are none or the launch has
  /// been stopped.
  void run_blocks(int worker, int workers, cpu::Tap* const* taps, const std::function<void(uint64_t)>& begin_block);

  /// Any thread may call these. A fault stops the launch too.
  void stop() { stopped_.store(1, std::memory_order_relaxed); }
  bool is_stopped() const { return stopped_.load(std::memory_order_relaxed) != 0; }

 private:
  void on_fault(const cpu::Fault& /*fault*/) noexcept override { stop(); }
  void on_print(ir::SiteId /*site*/, std::span<const std::string> /*values*/) noexcept override { stop(); }

  uint64_t chunk_at(uint64_t block) const;

  const cpu::CpuProgram& program_;
  runtime::Listener& reports_;
  std::function<void(uint64_t)> attend_;
  bool is_tiny_;
  int size_;
  std::vector<cpu::ByteRange> bounds_;
  cpu::Frame frame_;
  alignas(64) std::atomic<uint32_t> stopped_ = 0;
  alignas(64) std::atomic<uint64_t> taken_ = 0, blocks_done_ = 0;
};

}  // namespace lanewise::instrument
