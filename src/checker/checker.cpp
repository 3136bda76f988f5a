#include "checker/checker.h"

#include <exception>
#include <utility>

#include "checker/all_memory.h"
#include "checker/budget.h"
#include "checker/copies.h"
#include "checker/launch_check.h"
#include "checker/screen/screen.h"
#include "lanewise/error.h"
#include "runtime/memory/memory.h"
#include "support/text.h"

namespace lanewise::checker {

class Checker::Listener final : public instrument::Listener {
 public:
  explicit Listener(Options options) : options_(std::move(options)) {
    if (options_.debuggable) state_.host_reads.disable();
  }

  Results results() {
    state_.host_reads.report();
    return {state_.findings.list(), launches_, screened_};
  }

  void add(const Draft& draft, uint64_t occurrences) {
    if (Finding* finding = state_.findings.add(draft)) finding->count += occurrences;
    if (state_.findings.size() > told_) tell();
  }
  void trust_host() { state_.host_writes.give_up(); }

  bool wants(const std::string& kernel, std::span<runtime::Memory* const> memories) override {
    if (!options_.selects || options_.selects(kernel)) return true;
    for (runtime::Memory* memory : memories) {
      state_.fresh_arrays.forget(memory);
      if (memory != nullptr && memory->bytes() == ir::kAllMemoryBytes) forget_allocations(state_.fresh_arrays);
    }
    state_.host_writes.give_up();
    state_.host_reads.report();
    state_.host_reads.clear();
    return false;
  }

  bool passes_screen(const instrument::Launch& launch, const instrument::Tapped& tapped,
                     instrument::Crew& crew) override {
    prepare(launch);
    if (!screen(launch, tapped, crew, state_, slabs_)) return false;
    ++launches_;
    ++screened_;
    return true;
  }

  instrument::BlockListener& on_launch_begin(const instrument::Launch& launch) override {
    prepare(launch);
    ++launches_;
    return launch_.emplace(launch, state_);
  }

  void on_launch_end(bool is_complete) override {
    if (launch_) launch_->finish(is_complete);
    launch_.reset();
    for (const instrument::Memory& memory : running_->buffers) {
      // A launch with a NumPy argument is waited for before the host goes on.
      if (is_the_hosts(memory) && (memory.owner != nullptr || memory.is_written))
        state_.host_writes.remember(running_->point.queue, memory.range(), memory.is_written);
    }
    state_.host_reads.end_launch(*running_, begin_);
    state_.host_reads.resume();
    // An exception that ended the launch is on its way, and must not be replaced.
    if (is_complete || !std::current_exception()) tell();
  }

  void on_copy(runtime::QueuePoint point, const Array& target, const Array* source, bool blocks) override {
    state_.host_reads.report();
    state_.host_reads.begin_copy(point.queue, target, source);
    check_copy(state_, point, target, source, blocks);
    if (!blocks) state_.host_reads.guard_target(point.queue, target, state_.now);
    state_.host_reads.resume();
    if (state_.findings.size() > told_) tell();
  }
  bool awaits_copy(const runtime::QueueState& queue) const override { return state_.host_reads.has_copies(queue); }
  void on_copy_done(const runtime::QueueState& queue) override {
    state_.host_reads.report();
    state_.host_reads.end_copies(queue);
    state_.host_reads.resume();
  }
  void on_operation(runtime::QueuePoint point, const runtime::Operation& operation) override {
    check_operation(state_, point, operation);
    if (state_.findings.size() > told_) tell();
  }
  void on_follow(runtime::QueuePoint later, runtime::QueuePoint earlier) override {
    state_.queues.follow(later, earlier, state_.now);
  }
  void on_wait(runtime::QueuePoint done) override {
    state_.host_reads.report();
    for (Queues::History* history : state_.queues.ending_by(done, state_.now)) state_.host_writes.check(*history);
    state_.queues.wait(done, state_.now);
    state_.host_reads.resume();
    if (state_.findings.size() > told_ && !std::current_exception() && std::uncaught_exceptions() == 0) tell();
  }
  void on_pause() override {
    state_.host_reads.report();
    state_.host_reads.clear();
    for (Queues::History* history : state_.queues.busy()) state_.host_writes.check(*history);
    state_.queues.clear();
    state_.fresh_arrays.clear();
    slabs_.release();
    Track::release_spares();
  }

 private:
  static bool is_the_hosts(const instrument::Memory& memory) {
    return memory.space == Space::Global &&
           (memory.owner == nullptr || memory.is_all_memory() || HostWrites::is_watched(memory.owner));
  }

  void prepare(const instrument::Launch& launch) {
    if (launch.kernel->probes.size() > Stamp::kProbes) {
      throw LaunchError(cat("with the functions that it calls, kernel ", launch.kernel->module.kernel().name,
                            " has over ", Stamp::kProbes, " places to check, more than the checker tells apart"));
    }
    require_room_for_shadow(launch);
    state_.host_reads.report();
    state_.host_reads.begin_launch(launch);
    if (state_.now > Stamp::kClocks / 2) {
      state_.queues.clear();
      state_.now = 0;
    }
    for (const instrument::Memory& memory : launch.buffers) {
      if (is_the_hosts(memory)) state_.host_writes.check_before(launch.point.queue, memory.range(), memory.is_written);
    }
    running_ = &launch;
    begin_ = state_.now + 1;
  }

  void tell() {
    told_ = state_.findings.size();
    if (options_.after_work) options_.after_work(told_);
  }

  Options options_;
  size_t told_ = 0;
  State state_;
  const instrument::Launch* running_ = nullptr;
  Clock begin_ = 0;  ///< Of the running launch.
  std::optional<LaunchCheck> launch_;
  Slabs slabs_;
  uint64_t launches_ = 0, screened_ = 0;
};

Checker::Checker(Options options, instrument::Progress progress) : listener_(std::make_shared<Listener>(options)) {
  session_.emplace(
      "the checker", listener_,
      instrument::Options{
          .values = true, .nonfinite = options.nonfinite, .debuggable = options.debuggable, .screens = true},
      std::move(progress));
}

void Checker::add(const Draft& draft, uint64_t occurrences) {
  if (session_) session_->exclusively([&] { listener_->add(draft, occurrences); });
}

void Checker::trust_host() {
  if (session_) session_->exclusively([&] { listener_->trust_host(); });
}

Checker::Results Checker::results() const {
  if (!session_) return listener_->results();
  Results results;
  session_->exclusively([&] { results = listener_->results(); });
  return results;
}

}  // namespace lanewise::checker
