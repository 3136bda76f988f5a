// Runs one launch of a tapped kernel on the CPU's workers.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "backends/cpu/kernel_job.h"

namespace lanewise::instrument {

class Crew {
 public:
  /// `attend(blocks done)` is called now and then on the thread that waits. What it throws stops the work, and is
  /// thrown on once that has ended. A block that keeps polling stops it too, though later if the kernel `retries`.
  Crew(const runtime::Launch& compiled, bool retries, runtime::Listener& reports, std::function<void(uint64_t)> attend);

  /// How many workers the launch can keep busy.
  int size() const { return size_; }
  /// As `cpu::Executable::thread_step`.
  uint32_t thread_step() const { return program_.executable.thread_step(frame_.block); }

  /// The calling thread takes part in short work, and attends to nothing meanwhile.
  enum class Length : uint8_t { Short, Any };
  /// That of running all blocks.
  Length length_for(int workers) const;
  /// Calls `work(k)` for each `k` below `workers`, at the same time, and throws what one of them throws.
  void run(int workers, const std::function<void(int)>& work, Length length = Length::Any);
  /// For each of at most `size()` workers: takes blocks, in increasing order, until there are none or the launch has
  /// been stopped.
  void run_blocks(int worker, int workers, cpu::Tap* const* taps, const std::function<void(uint64_t)>& begin_block);

  /// What the blocks have printed is held back until this, and then comes in their order.
  void release_prints();

  /// Any thread may call these. A fault stops the launch too.
  void stop() { stopped_.store(1, std::memory_order_relaxed); }
  bool is_stopped() const { return stopped_.load(std::memory_order_relaxed) != 0; }

 private:
  class Ear;
  struct Printed {
    uint64_t block;
    std::string text;
  };

  uint64_t chunk_at(uint64_t block) const;

  const cpu::CpuProgram& program_;
  runtime::Listener& reports_;
  std::function<void(uint64_t)> attend_;
  bool is_tiny_;
  int most_pauses_;
  cpu::Division division_;
  int size_;
  std::vector<cpu::ByteRange> bounds_;
  cpu::Frame frame_;
  alignas(64) std::atomic<uint32_t> stopped_ = 0;
  alignas(64) std::atomic<uint64_t> taken_ = 0, blocks_done_ = 0;
  std::mutex mutex_;  ///< For the next two.
  std::vector<Printed> prints_;
  size_t printed_bytes_ = 0;
};

}  // namespace lanewise::instrument
