#include "backends/cpu/kernel_job.h"

#include <array>
#include <cmath>
#include <ctime>
#include <mutex>
#include <utility>
#include <vector>

#include "analysis/cost.h"
#include "analysis/usage.h"
#include "backends/cpu/fault_log.h"
#include "backends/cpu/resident_blocks.h"
#include "backends/cpu/scheduler.h"
#include "backends/cpu/scratch.h"
#include "codegen/llvm/debug/state.h"
#include "ir/printed_text.h"
#include "runtime/host.h"
#include "runtime/memory/strays.h"
#include "runtime/queue/reports.h"
#include "runtime/small_vector.h"
#include "runtime/spin_lock.h"
#include "support/settings.h"
#include "support/text.h"

namespace lanewise::cpu {
namespace {

// In operations of single threads, of which a core does some tens in a nanosecond.
constexpr double kTinyLaunch = 1 << 18;
constexpr double kSmallestChunk = 1 << 16;
constexpr double kLargestChunk = 1 << 25;

/// A loop that has run off the end of an array, and reads only zeros from there on, might never end. A launch that has
/// failed already is given up after this many stray accesses of a gang, which take a second or so.
constexpr uint64_t kMostStrayAccesses = 1 << 22;
/// Likewise after this many pauses: the thread that failed may have held a lock, or have been about to set a flag.
constexpr uint64_t kMostPausesAfterError = 1 << 12;

constexpr size_t kUsualWords = 32;

const CpuProgram& program_of(const runtime::Launch& launch) { return static_cast<const CpuProgram&>(*launch.program); }

/// One launch's frame, and what its threads report.
class Run final : public Observer {
 public:
  Run(const runtime::Launch& launch, const uint64_t* words, std::atomic<uint32_t>& cancelled,
      runtime::Listener& listener)
      : program_(program_of(launch)),
        listener_(listener),
        origin_(launch.origin),
        waiter_(launch.waiter),
        cancelled_(cancelled),
        faults_(1 + (program_.tolerates_strays ? program_.module->sites.size() : 0)) {
    bounds_.resize(launch.bounds.size());
    for (size_t word = 0; word < launch.bounds.size(); ++word) {
      bounds_[word] = {launch.bounds[word].begin, launch.bounds[word].end};
    }
    frame_ = {words, bounds_.data(), launch.grid, launch.block, launch.dynamic_shared_bytes, &cancelled, this};
    frame_.module = &program_.module;
    if (origin_ != nullptr) {
      frame_.context = origin_->context;
      frame_.launch_file = origin_->file.c_str();
      frame_.launch_line = origin_->line;
    }
    if (launch.writes_private_memory && program_.has_global_atomics) {
      static std::atomic<uint32_t> launches = 0;
      frame_.serial = ++launches;
      frame_.sole_writers = Scheduler::instance().seats();
    }
    use(program_.executable);
  }

  /// Before any block has run.
  void use(const Executable& code) {
    code_ = &code;
    scratch_bytes_ = (code.scratch_bytes(frame_) + kScratchAlignment - 1) & -kScratchAlignment;
  }

  size_t scratch_bytes() const { return scratch_bytes_; }

  void run_blocks(uint64_t first, uint64_t count) {
    thread_local Scratch scratch;
    run_blocks(scratch.reserve(scratch_bytes_), first, count, false);
  }

  Outcome run_blocks(std::byte* scratch, uint64_t first, uint64_t count, bool resume) {
    const Outcome outcome =
        scratch != nullptr ? code_->run(frame_, scratch, first, count, resume) : Outcome::OutOfMemory;
    if (outcome == Outcome::Paused) on_pause();
    if (outcome != Outcome::OutOfMemory) return outcome;
    listener_.on_failure(cat("out of memory for the local and shared arrays of kernel ", program_.module->kernel().name,
                             "\nhelp: make them smaller, or delete arrays that are no longer needed"));
    return Outcome::Cancelled;
  }

  /// One error is kept for the launch, and one warning for each access in the source.
  void on_fault(const Fault& fault) noexcept override {
    if (program_.module->options.debuggable && !is_tolerated(fault)) {
      stop_in_debugger(fault.lanes, runtime::summary_of({kind_of(fault.kind), program_.module, fault.site}));
    }
    const auto number = [](Dim3 position, Dim3 size) {
      return (uint64_t{position.z} * size.y + position.y) * size.x + position.x;
    };
    const uint64_t rank = number(fault.block, frame_.grid) * kMaxBlockThreads + number(fault.thread, frame_.block);
    faults_.add(is_tolerated(fault) ? 1 + fault.site : 0, rank, fault);
    if (is_tolerated(fault)) return;
    if (!has_failed_) has_failed_ = true;
    if (is_stray(fault) && !program_.is_bounded()) give_up_at(kMostStrayAccesses, stray_accesses_);
  }

  void on_pause() noexcept override {
    if (has_failed_) give_up_at(kMostPausesAfterError, pauses_after_error_);
  }

  void on_print(ir::SiteId site, std::span<const std::string> values) noexcept override {
    listener_.on_print(ir::printed_text(program_.module->sites[site], values));
  }

  void on_start_over() noexcept override {
    faults_.clear();
    has_failed_ = false;
    stray_accesses_ = pauses_after_error_ = 0;
  }

  void report_faults() const {
    faults_.for_each([&](const Fault& fault) {
      const std::optional<runtime::Stray> stray = explain(fault);
      listener_.on_fault({kind_of(fault.kind), program_.module, fault.site, fault.block, fault.thread, origin_, waiter_,
                          frame_.block, is_tolerated(fault), cancelled_ == Job::kGivenUp, stray ? &*stray : nullptr});
    });
  }

 private:
  std::optional<runtime::Stray> explain(const Fault& fault) const {
    const ir::Module& module = *program_.module;
    if (!module.options.is_cpp || !is_stray(fault)) return std::nullopt;
    using Target = runtime::StrayTarget;
    return runtime::explain_stray(fault.word >= 0
                                      ? Target::of_argument(module, {frame_.words, bounds_.size()}, fault.word)
                                      : Target{.bytes = fault.array_bytes, .is_declared = true},
                                  fault.offset);
  }

  void give_up_at(uint64_t limit, std::atomic<uint64_t>& count) {
    if (uint32_t running = 0; count.fetch_add(1, std::memory_order_relaxed) == limit)
      cancelled_.compare_exchange_strong(running, Job::kGivenUp);
  }

  static bool is_stray(const Fault& fault) {
    return fault.kind == FaultKind::StrayLoad || fault.kind == FaultKind::StrayStore;
  }
  bool is_tolerated(const Fault& fault) const {
    return program_.tolerates_strays && is_stray(fault) && fault.site < program_.module->sites.size();
  }

  static runtime::FaultKind kind_of(FaultKind kind) {
    switch (kind) {
      case FaultKind::StrayLoad: return runtime::FaultKind::StrayLoad;
      case FaultKind::StrayStore: return runtime::FaultKind::StrayStore;
      case FaultKind::Raise: return runtime::FaultKind::Raise;
      case FaultKind::StackOverflow: break;
    }
    return runtime::FaultKind::StackOverflow;
  }

  const CpuProgram& program_;
  const Executable* code_ = nullptr;
  runtime::Listener& listener_;
  const Origin* origin_;
  runtime::ThreadNumber waiter_;
  runtime::SmallVector<ByteRange, kUsualWords> bounds_;
  Frame frame_ = {};
  size_t scratch_bytes_ = 0;
  std::atomic<uint32_t>& cancelled_;
  FaultLog faults_;
  std::atomic<bool> has_failed_ = false;
  std::atomic<uint64_t> stray_accesses_ = 0, pauses_after_error_ = 0;
};

class KernelJob : public Job {
 public:
  KernelJob(const runtime::Launch& launch, runtime::Listener& listener)
      : Job(program_of(launch).divide(launch), launch.waiter != runtime::ThreadNumber::Any),
        program_(launch.program),
        words_(launch.words),
        run_(launch, words_.data(), cancelled(), listener) {}

  void run(uint64_t first, uint64_t count) noexcept override { run_.run_blocks(first, count); }

  bool end_round() noexcept override {
    if (cancelled() != kCancelled) run_.report_faults();
    return false;
  }

 protected:
  Run& state() { return run_; }

 private:
  std::shared_ptr<runtime::Program> program_;
  runtime::SmallVector<uint64_t, kUsualWords> words_;
  Run run_;
};

int64_t thread_time_ns() {
  timespec time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// Runs whichever code the tuner asks for when its turn comes, and tells it how long that took.
class TunedJob final : public KernelJob {
 public:
  TunedJob(const runtime::Launch& launch, runtime::Listener& listener)
      : KernelJob(launch, listener),
        program_(program_of(launch)),
        threads_(static_cast<double>(launch.grid.count()) * static_cast<double>(launch.block.count())) {}

  void run(uint64_t first, uint64_t count) noexcept override {
    if (const std::lock_guard lock(choosing_); !std::exchange(has_chosen_, true)) {
      code_ = program_.tuner->next_code();
      if (code_ != nullptr) state().use(*code_);
    }
    if (program_.tuner->is_settled()) return KernelJob::run(first, count);
    const bool is_judged = program_.tuner->is_duelling();
    const int64_t start = runtime::now_ns();
    const int64_t own_start = is_judged ? thread_time_ns() : 0;
    KernelJob::run(first, count);
    // The thread's own clock leaves out the time that other programs had its core, but on some systems it is coarse.
    const int64_t own = is_judged ? thread_time_ns() - own_start : 0;
    const int64_t elapsed = runtime::now_ns() - start;
    busy_ns_.fetch_add(own > 0 ? std::min(own, elapsed) : elapsed, std::memory_order_relaxed);
  }

  bool end_round() noexcept override {
    if (cancelled() == 0) program_.tuner->note_launch(code_, busy_ns_, threads_);
    return KernelJob::end_round();
  }

 private:
  const CpuProgram& program_;
  double threads_;
  runtime::SpinLock choosing_;
  bool has_chosen_ = false;
  const Executable* code_ = nullptr;
  std::atomic<int64_t> busy_ns_ = 0;
};

/// A round for each grid barrier. Every block keeps its scratch memory between them.
class CooperativeJob final : public KernelJob {
 public:
  CooperativeJob(const runtime::Launch& launch, runtime::Listener& listener)
      : KernelJob(launch, listener), outcomes_(launch.grid.count(), Outcome::AtGridBarrier) {}

  void run(uint64_t first, uint64_t count) noexcept override {
    const size_t bytes = state().scratch_bytes();
    // Not before the job's turn has come: a queue may hold thousands.
    std::call_once(allocation_, [&] { memory_ = scratch_.reserve(bytes * outcomes_.size()); });
    for (uint64_t block = first; block < first + count; ++block) {
      if (outcomes_[block] != Outcome::AtGridBarrier) continue;
      outcomes_[block] = state().run_blocks(memory_ != nullptr ? memory_ + block * bytes : nullptr, block, 1, resumes_);
    }
  }

  bool end_round() noexcept override {
    resumes_ = true;
    const bool has_more = std::ranges::find(outcomes_, Outcome::AtGridBarrier) != outcomes_.end();
    return (has_more && cancelled() == 0) || KernelJob::end_round();
  }

 private:
  std::vector<Outcome> outcomes_;
  std::once_flag allocation_;
  Scratch scratch_;
  std::byte* memory_ = nullptr;
  bool resumes_ = false;
};

class PollingJob final : public KernelJob {
 public:
  PollingJob(const runtime::Launch& launch, runtime::Listener& listener)
      : KernelJob(launch, listener),
        blocks_(launch.grid.count(),
                program_of(launch).max_cooperative_blocks(launch.block, launch.dynamic_shared_bytes),
                state().scratch_bytes(), [this](std::byte* scratch, uint64_t block, bool resume) {
                  return state().run_blocks(scratch, block, 1, resume);
                }) {}

  void run(uint64_t first, uint64_t count) noexcept override {
    for (uint64_t block = first; block < first + count; ++block) blocks_.admit(block);
  }

  bool end_round() noexcept override { return (blocks_.end_round() && cancelled() == 0) || KernelJob::end_round(); }

 private:
  ResidentBlocks blocks_;
};

}  // namespace

CpuProgram::CpuProgram(TunedCode code, std::shared_ptr<const ir::Module> source, const ir::Assumptions& assumptions)
    : executable(code.object),
      module(std::move(source)),
      tolerates_strays(settings::tolerates_strays()),
      operations_(analysis::max_operations(*module)) {
  const analysis::Usage usage = analysis::usage_of(*module);
  has_grid_barrier = usage.grid_barrier && !module->options.debuggable;
  has_global_atomics = usage.global_atomic;
  static_shared_bytes_ = usage.static_shared_bytes;
  if (!executable.can_pause()) tuner = Tuner::create(std::move(code), executable.schedule(), module, assumptions);
}

void CpuProgram::remember_with(Remember remember) {
  if (tuner) tuner->remember_with(std::move(remember));
}

int64_t CpuProgram::max_cooperative_blocks(Dim3 block, int64_t dynamic_shared_bytes) const {
  // Any grid will do here. The limit is an H100's, so that what runs there runs here and little else.
  constexpr int64_t kMultiprocessors = 132, kResidentBlocks = 32, kResidentWarps = 64;
  const auto warps = static_cast<int64_t>(block.count() + kWarpSize - 1) / kWarpSize;
  const int64_t shared_bytes = std::max<int64_t>(static_shared_bytes_ + dynamic_shared_bytes, 1);
  return kMultiprocessors * std::min({kResidentBlocks, kResidentWarps / warps, kMaxSharedBytes / shared_bytes});
}

bool CpuProgram::is_tiny(const runtime::Launch& launch) const {
  const auto lanes = static_cast<double>(std::max<uint64_t>(launch.block.count(), kWarpSize));
  return !has_grid_barrier && !executable.can_pause() && !module->options.debuggable &&
         operations_ * lanes * static_cast<double>(launch.grid.count()) <= kTinyLaunch;
}

Division CpuProgram::divide(const runtime::Launch& launch) const {
  // One worker takes it all, so that a stop in a debugger repeats.
  if (module->options.debuggable) return {.units = launch.grid.count(), .min_chunk = launch.grid.count()};
  if (executable.can_pause()) return {.units = launch.grid.count(), .max_chunk = 1};
  const double per_block = operations_ * static_cast<double>(std::max<uint64_t>(launch.block.count(), kWarpSize));
  Division division{.units = launch.grid.count(), .is_bounded = per_block <= kLargestChunk};
  if (division.is_bounded) {
    division.min_chunk = static_cast<uint64_t>(std::ceil(kSmallestChunk / per_block));
    division.max_chunk = std::max(division.min_chunk, static_cast<uint64_t>(kLargestChunk / per_block));
  }
  return division;
}

std::unique_ptr<Job> make_kernel_job(const runtime::Launch& launch, runtime::Listener& listener) {
  if (program_of(launch).executable.can_pause()) return std::make_unique<PollingJob>(launch, listener);
  if (program_of(launch).has_grid_barrier) return std::make_unique<CooperativeJob>(launch, listener);
  if (program_of(launch).tuner) return std::make_unique<TunedJob>(launch, listener);
  return std::make_unique<KernelJob>(launch, listener);
}

void run_at_once(const runtime::Launch& launch, runtime::Listener& listener) {
  std::atomic<uint32_t> cancelled = 0;
  Run run(launch, launch.words.data(), cancelled, listener);
  run.run_blocks(0, launch.grid.count());
  run.report_faults();
}

}  // namespace lanewise::cpu
