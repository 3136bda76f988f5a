#include "instrument/crew.h"

#include <algorithm>
#include <exception>

#include "backends/cpu/scheduler.h"
#include "backends/cpu/threads.h"
#include "ir/printed_text.h"
#include "runtime/host.h"

namespace lanewise::instrument {
namespace {

constexpr auto kTimeBetweenLooks = std::chrono::milliseconds(40);
constexpr uint64_t kMostThreadsInChunk = 1 << 16;
/// An ordered run holds nothing back.
constexpr size_t kMostHeldBytes = size_t{16} << 20;
/// Each thread of a block may have to try once for each of the others, and a pause comes every 64 rounds.
constexpr int kMostPausesOfRetries = 1024;
/// For each worker, of the chunks between which a plain launch looks for Ctrl-C.
constexpr uint64_t kMostChunksOfShortWork = 8;

class CrewJob final : public cpu::Job {
 public:
  CrewJob(int workers, const std::function<void(int)>& work, Crew::Length length)
      : Job({.units = static_cast<uint64_t>(workers),
             .max_chunk = 1,
             .is_bounded = length == Crew::Length::Short,
             .is_cancellable = false}),
        work_(work) {}

  void run(uint64_t first, uint64_t /*count*/) noexcept override { work_(static_cast<int>(first)); }

 private:
  const std::function<void(int)>& work_;
};

}  // namespace

/// Hears the blocks of one worker.
class Crew::Ear final : public cpu::Observer {
 public:
  explicit Ear(Crew& crew) : crew_(crew) {}

  void on_fault(const cpu::Fault& /*fault*/) noexcept override { crew_.stop(); }
  void on_print(ir::SiteId site, std::span<const std::string> values) noexcept override {
    text_ += ir::printed_text(crew_.program_.module->sites[site], values);
    if (text_.size() > kMostHeldBytes) crew_.stop();
  }

  void end_block(uint64_t block) {
    if (text_.empty()) return;
    const std::lock_guard lock(crew_.mutex_);
    crew_.printed_bytes_ += text_.size();
    if (crew_.printed_bytes_ > kMostHeldBytes) crew_.stop();
    crew_.prints_.push_back({block, std::exchange(text_, {})});
  }

 private:
  Crew& crew_;
  std::string text_;
};

Crew::Crew(const runtime::Launch& compiled, bool retries, runtime::Listener& reports,
           std::function<void(uint64_t)> attend)
    : program_(static_cast<const cpu::CpuProgram&>(*compiled.program)),
      reports_(reports),
      attend_(std::move(attend)),
      is_tiny_(program_.is_tiny(compiled) && cpu::has_stack_for_kernels()),
      most_pauses_(retries ? kMostPausesOfRetries : 0),
      division_(program_.divide(compiled)),
      size_(is_tiny_
                ? 1
                : static_cast<int>(std::min<uint64_t>(cpu::Scheduler::instance().seats(), compiled.grid.count()))) {
  for (const runtime::Bounds& bounds : compiled.bounds) bounds_.push_back({bounds.begin, bounds.end});
  frame_ = {compiled.words.data(),         bounds_.data(), compiled.grid, compiled.block,
            compiled.dynamic_shared_bytes, &stopped_,      nullptr};
}

Crew::Length Crew::length_for(int workers) const {
  const bool is_short =
      division_.is_bounded && division_.units / division_.max_chunk < kMostChunksOfShortWork * workers;
  return is_short ? Length::Short : Length::Any;
}

void Crew::run(int workers, const std::function<void(int)>& work, Length length) {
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
  scheduler.run(sequence, std::make_unique<CrewJob>(workers, guarded, length));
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
  Ear ear(*this);
  frame.observer = &ear;
  frame.taps = taps;
  const std::unique_ptr<cpu::BlockRunner> runner = program_.executable.make_block_runner(frame);
  const auto run_chunk = [&](uint64_t first, uint64_t count) {
    for (uint64_t block = first; block < first + count && !is_stopped(); ++block) {
      begin_block(block);
      cpu::Outcome outcome = runner->run(block, false);
      for (int pauses = 0; outcome == cpu::Outcome::Paused && pauses < most_pauses_ && !is_stopped(); ++pauses)
        outcome = runner->run(block, true);
      if (outcome != cpu::Outcome::Finished) stop();
      ear.end_block(block);
    }
    blocks_done_.fetch_add(count, std::memory_order_relaxed);
  };
  // Each worker is sure of one block. More would hold up the others if it starts late.
  const auto reserved = static_cast<uint64_t>(workers);
  run_chunk(worker, 1);
  for (uint64_t taken = taken_; reserved + taken < frame.grid.count() && !is_stopped();) {
    const uint64_t count = chunk_at(reserved + taken);
    if (taken_.compare_exchange_weak(taken, taken + count)) run_chunk(reserved + taken, count);
  }
}

void Crew::release_prints() {
  std::ranges::sort(prints_, {}, &Printed::block);
  for (Printed& printed : std::exchange(prints_, {})) reports_.on_print(std::move(printed.text));
}

/// Chunks shrink towards the end, so that the workers finish together.
uint64_t Crew::chunk_at(uint64_t block) const {
  return std::clamp<uint64_t>((frame_.grid.count() - block) / (uint64_t{4} * size_), 1,
                              kMostThreadsInChunk / frame_.block.count());
}

}  // namespace lanewise::instrument
