#include "instrument/crew.h"

#include <algorithm>
#include <exception>

#include "backends/cpu/scheduler.h"
#include "backends/cpu/threads.h"
#include "runtime/host.h"

namespace lanewise::instrument {
namespace {

constexpr auto kTimeBetweenLooks = std::chrono::milliseconds(40);
constexpr uint64_t kMostThreadsInChunk = 1 << 16;

class CrewJob final : public cpu::Job {
 public:
  CrewJob(int workers, const std::function<void(int)>& work)
      : Job({.units = static_cast<uint64_t>(workers), .max_chunk = 1, .is_cancellable = false}), work_(work) {}

  void run(uint64_t first, uint64_t /*count*/) noexcept override { work_(static_cast<int>(first)); }

 private:
  const std::function<void(int)>& work_;
};

}  // namespace

Crew::Crew(const runtime::Launch& compiled, runtime::Listener& reports, std::function<void(uint64_t)> attend)
    : program_(static_cast<const cpu::CpuProgram&>(*compiled.program)),
      reports_(reports),
      attend_(std::move(attend)),
      is_tiny_(program_.is_tiny(compiled) && cpu::has_stack_for_kernels()),
      size_(is_tiny_
                ? 1
                : static_cast<int>(std::min<uint64_t>(cpu::Scheduler::instance().seats(), compiled.grid.count()))) {
  for (const runtime::Bounds& bounds : compiled.bounds) bounds_.push_back({bounds.begin, bounds.end});
  frame_ = {compiled.words.data(),         bounds_.data(), compiled.grid, compiled.block,
            compiled.dynamic_shared_bytes, &stopped_,      this};
}

void Crew::run(int workers, const std::function<void(int)>& work) {
  if (is_tiny_) return work(0);
  std::vector<std::exception_ptr> errors(workers + 1);
  const std::function<void(int)> guarded = [&](int worker) {
    try {
      work(worker);
    } catch (...) {
      errors[worker + 1] = std::current_exception();
      stop();
    }
  };
  cpu::Scheduler& scheduler = cpu::Scheduler::instance();
  const auto sequence = std::make_shared<cpu::Sequence>(reports_);
  scheduler.run(sequence, std::make_unique<CrewJob>(workers, guarded));
  const auto has_ended = [&] {
    const runtime::Blocking blocking;
    return scheduler.wait(*sequence, sequence->idle_flag(), kTimeBetweenLooks);
  };
  while (!has_ended()) {
    try {
      if (!errors[0]) attend_(blocks_done_.load(std::memory_order_relaxed));
    } catch (...) {
      errors[0] = std::current_exception();
      stop();
    }
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void Crew::run_blocks(int worker, int workers, cpu::Tap* const* taps,
                      const std::function<void(uint64_t)>& begin_block) {
  cpu::Frame frame = frame_;
  frame.taps = taps;
  const std::unique_ptr<cpu::BlockRunner> runner = program_.executable.make_block_runner(frame);
  const auto run_chunk = [&](uint64_t first, uint64_t count) {
    for (uint64_t block = first; block < first + count && !is_stopped(); ++block) {
      begin_block(block);
      if (runner->run(block, false) != cpu::Outcome::Finished) stop();
    }
    blocks_done_.fetch_add(count, std::memory_order_relaxed);
  };
  // Each worker is sure of one chunk, however late it starts.
  const uint64_t reserved = chunk_at(0) * workers;
  run_chunk(worker * chunk_at(0), chunk_at(0));
  for (uint64_t taken = taken_; reserved + taken < frame.grid.count() && !is_stopped();) {
    const uint64_t count = chunk_at(reserved + taken);
    if (taken_.compare_exchange_weak(taken, taken + count)) run_chunk(reserved + taken, count);
  }
}

/// Chunks shrink towards the end, so that the workers finish together.
uint64_t Crew::chunk_at(uint64_t block) const {
  return std::clamp<uint64_t>((frame_.grid.count() - block) / (uint64_t{4} * size_), 1,
                              kMostThreadsInChunk / frame_.block.count());
}

}  // namespace lanewise::instrument
