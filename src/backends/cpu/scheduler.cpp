#include "backends/cpu/scheduler.h"

#include <pthread.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "backends/cpu/futex.h"
#include "backends/cpu/threads.h"

namespace lanewise::cpu {
namespace {

using runtime::now_ns;

/// Covers the usual gap between two launches from Python.
constexpr int64_t kWorkerSpinNs = 400'000;
constexpr int64_t kWakingNs = 25'000;
constexpr int64_t kForkGraceNs = 2'000'000'000;
constexpr int64_t kNever = INT64_MAX;
/// Bounds the threads that sequences get beyond the seats.
constexpr int kMaxExtraWorkers = 64;

}  // namespace

/// Holds the lock, and saves whatever is slow until it has let go.
class Scheduler::Section {
 public:
  explicit Section(Scheduler& scheduler) : scheduler_(scheduler) { lock(); }
  Section(const Section&) = delete;
  Section& operator=(const Section&) = delete;
  ~Section() { unlock(); }

  void lock() { scheduler_.lock_.lock(); }

  void unlock() {
    // Ordered with the waiters' announcement of their sleep, which follows their reading of `progress_`.
    if (std::exchange(has_progress, false)) ++scheduler_.progress_;
    if (std::exchange(has_opening, false)) ++scheduler_.openings_;
    scheduler_.lock_.unlock();
    if (std::exchange(may_end_waits, false) && scheduler_.sleeping_waiters_ > 0) wake(scheduler_.progress_);
    if (to_wake > 0) {
      scheduler_.wake_permits_ += to_wake;
      wake(scheduler_.wake_permits_, std::exchange(to_wake, 0));
    }
    for (; to_start > 0; --to_start) scheduler_.start_worker();
    ended_job.reset();
    dropped_jobs.clear();
  }

  bool has_progress = false, has_opening = false;
  bool may_end_waits = false;  ///< Sleeping waiters are not woken for other progress.
  int to_wake = 0, to_start = 0;
  std::unique_ptr<Job> ended_job;
  std::vector<std::unique_ptr<Job>> dropped_jobs;

 private:
  Scheduler& scheduler_;
};

Scheduler& Scheduler::instance() {
  // Never destroyed: its threads may be in a kernel while the process exits.
  static Scheduler& scheduler = *new Scheduler;
  return scheduler;
}

Scheduler::Scheduler() : seats_(thread_count()), long_job_ns_(std::min(kWakingNs * seats_, kWorkerSpinNs)) {
  pthread_atfork([] { instance().before_fork(); }, [] { instance().lock_.unlock(); },
                 [] { instance().after_fork_in_child(); });
}

void Scheduler::run(const std::shared_ptr<Sequence>& sequence, std::unique_ptr<Job> job) {
  append(sequence, {.job = std::move(job)});
}

void Scheduler::reach(const std::shared_ptr<Sequence>& sequence, const std::shared_ptr<Point>& point) {
  if (!sequence->is_idle()) return append(sequence, {.reach = point});
  point->time_ns = now_ns();
  point->is_reached.store(true, std::memory_order_release);
}

void Scheduler::await(const std::shared_ptr<Sequence>& sequence, const std::shared_ptr<Point>& point) {
  if (!point->is_reached.load(std::memory_order_acquire)) append(sequence, {.await = point});
}

void Scheduler::append(const std::shared_ptr<Sequence>& sequence, Sequence::Step step) {
  Section section(*this);
  sequence->steps_.push_back(std::move(step));
  if (sequence->steps_.size() > 1) return;
  sequence->is_idle_.store(false, std::memory_order_relaxed);
  active_.push_back(sequence);
  advance(section);
  staff(section, false);
}

void Scheduler::advance(Section& section) {
  // A point that one sequence reaches may release another.
  for (bool moved = true; moved;) {
    moved = false;
    for (const auto& sequence : active_) moved |= advance(section, *sequence);
    section.has_progress |= moved;
  }
  const size_t ended = std::erase_if(active_, [](const auto& sequence) {
    if (sequence->steps_.empty()) sequence->is_idle_.store(true, std::memory_order_release);
    return sequence->steps_.empty();
  });
  section.may_end_waits |= ended > 0;
}

bool Scheduler::advance(Section& section, Sequence& sequence) {
  bool moved = false;
  for (; !sequence.steps_.empty(); sequence.steps_.pop_front(), moved = true) {
    Sequence::Step& step = sequence.steps_.front();
    if (step.reach) {
      step.reach->time_ns = now_ns();
      step.reach->is_reached.store(true, std::memory_order_release);
      section.may_end_waits = true;
    } else if (step.await) {
      if (!step.await->is_reached.load(std::memory_order_acquire)) break;
    } else {
      if (step.job->threads_ > 0 || step.job->cancelled_ == 0) break;
      section.dropped_jobs.push_back(std::move(step.job));
    }
  }
  return moved;
}

Job* Scheduler::running_job(const Sequence& sequence) {
  return sequence.steps_.empty() ? nullptr : sequence.steps_.front().job.get();
}

Sequence* Scheduler::find_work() const {
  Sequence* best = nullptr;
  int fewest_threads = busy_ < seats_ ? INT_MAX : 1;
  for (const auto& sequence : active_) {
    const Job* job = running_job(*sequence);
    if (job == nullptr || job->units_left() == 0 || job->threads_ >= fewest_threads) continue;
    best = sequence.get();
    fewest_threads = job->threads_;
  }
  return best;
}

bool Scheduler::has_room_for_waiter(const Sequence& sequence) const {
  const Job* job = running_job(sequence);
  return job != nullptr && job->division_.is_bounded && job->units_left() > 0 && (job->threads_ == 0 || busy_ < seats_);
}

bool Scheduler::has_core_to_spin_on() const {
  const bool user_needs_seat = sleeping_waiters_ == 0 || active_.empty();
  return searching_ + busy_ + (user_needs_seat && helping_waiters_ == 0 ? 1 : 0) <= seats_;
}

void Scheduler::staff(Section& section, bool fill_every_seat) {
  int unattended = 0;
  int64_t chunks = 0;
  for (const auto& sequence : active_) {
    const Job* job = running_job(*sequence);
    const uint64_t left = job != nullptr ? job->units_left() : 0;
    if (left == 0) continue;
    unattended += job->threads_ == 0 ? 1 : 0;
    chunks += static_cast<int64_t>(std::min<uint64_t>((left - 1) / job->division_.min_chunk + 1, seats_));
  }
  const int free_seats = seats_ - busy_ - (fill_every_seat ? 0 : 1);
  const int wanted = std::max(unattended, static_cast<int>(std::min<int64_t>(chunks, free_seats)));
  if (wanted <= 0) return;

  section.has_opening = true;
  const int missing = std::max(wanted - searching_, 0);
  const int woken = std::min(missing, sleeping_);
  const int started = std::min(missing - woken, seats_ + kMaxExtraWorkers - workers_);
  sleeping_ -= woken;
  workers_ += started;
  searching_ += woken + started;
  section.to_wake += woken;
  section.to_start += started;
}

void Scheduler::take_part(Section& section, Sequence& sequence, int64_t deadline_ns, bool is_worker) {
  Job& job = *running_job(sequence);
  ++job.threads_;
  ++busy_;
  if (is_worker) {
    --searching_;
  } else {
    ++helping_waiters_;
  }
  section.unlock();
  for (int64_t long_at = now_ns() + long_job_ns_; job.run_chunk(seats_);) {
    if (long_at == kNever && deadline_ns == kNever) continue;
    const int64_t now = now_ns();
    if (now >= deadline_ns) break;
    if (now < long_at) continue;
    long_at = kNever;
    Section inner(*this);
    staff(inner, true);
  }
  section.lock();

  if (job.threads_ == 1 && job.units_left() == 0) {
    // Nobody joins a job with no units left, so the lock can go while it reports.
    section.unlock();
    const bool repeats = job.end_round();
    section.lock();
    if (repeats && job.cancelled_ == 0) {
      job.next_ = 0;
      job.threads_ = 0;
    } else {
      section.ended_job = std::move(sequence.steps_.front().job);
      sequence.steps_.pop_front();
    }
    section.has_progress = true;
    advance(section);
  } else {
    --job.threads_;
  }
  --busy_;
  if (is_worker) {
    ++searching_;
  } else {
    --helping_waiters_;
  }
  // The user's thread needs no seat while it sleeps.
  staff(section, sleeping_waiters_ > 0);
}

void Scheduler::work() {
  Section section(*this);
  for (int64_t spin_until = now_ns() + kWorkerSpinNs;;) {
    if (Sequence* sequence = find_work()) {
      take_part(section, *sequence, kNever, true);
      spin_until = now_ns() + kWorkerSpinNs;
    } else if (has_core_to_spin_on() && now_ns() < spin_until) {
      const uint32_t seen = openings_;
      section.unlock();
      spin_until_changed(openings_, seen, spin_until);
      section.lock();
    } else {
      --searching_;
      ++sleeping_;
      section.unlock();
      for (uint32_t permits = 0; permits == 0 || !wake_permits_.compare_exchange_weak(permits, permits - 1);) {
        if (permits == 0) sleep_on(wake_permits_, 0);
        permits = wake_permits_;
      }
      spin_until = now_ns() + kWorkerSpinNs;
      section.lock();
    }
  }
}

bool Scheduler::wait(Sequence& sequence, const std::atomic<bool>& flag, std::chrono::nanoseconds patience) {
  const auto is_done = [&] { return flag.load(std::memory_order_acquire); };
  if (is_done() || patience.count() <= 0) return is_done();
  int64_t now = now_ns();
  const int64_t deadline = now + patience.count();
  const bool can_help = has_stack_for_kernels();
  for (int64_t spin_until = now + long_job_ns_; !is_done() && now < deadline; now = now_ns()) {
    const uint32_t seen = progress_;
    {
      Section section(*this);
      if (is_done()) break;
      if (can_help && has_room_for_waiter(sequence)) {
        take_part(section, sequence, deadline, false);
        spin_until = now_ns() + kWorkerSpinNs;  // The chunks that others still run are the shortest.
        continue;
      }
      if (busy_ >= seats_) spin_until = now;
      if (now >= spin_until) staff(section, true);
    }
    if (now < spin_until) {
      spin_until_changed(progress_, seen, spin_until);
    } else {
      sleep_until_progress(seen, deadline);
    }
  }
  return is_done();
}

void Scheduler::spin_until_changed(const std::atomic<uint32_t>& word, uint32_t seen, int64_t deadline_ns) {
  constexpr int kTurnsBetweenYields = 128;
  do {
    for (int turn = 0; turn < kTurnsBetweenYields; ++turn) {
      if (word.load(std::memory_order_acquire) != seen) return;
      runtime::relax();
    }
    sched_yield();  // The thread that is waited for may have been put on this core.
  } while (now_ns() < deadline_ns);
}

void Scheduler::sleep_until_progress(uint32_t seen, int64_t deadline_ns) {
  ++sleeping_waiters_;
  sleep_on(progress_, seen, std::max<int64_t>(deadline_ns - now_ns(), 0));
  --sleeping_waiters_;
}

void Scheduler::note_dropped_work(Sequence& sequence) {
  bool has_lost_work = false;
  for (const Sequence::Step& step : sequence.steps_) {
    // A point that is still awaited is behind work of another sequence, which has fared the same.
    has_lost_work |= step.await || (step.job && step.job->cancelled_ != 0);
    if (step.reach) step.reach->follows_dropped_work |= has_lost_work;
  }
}

void Scheduler::cancel(Jobs which) {
  Section section(*this);
  for (const auto& sequence : active_) {
    for (const Sequence::Step& step : sequence->steps_) {
      if (!step.job || !step.job->division_.is_cancellable || (which == Jobs::Awaited && !step.job->is_awaited_))
        continue;
      if (step.job->cancelled_.exchange(Job::kCancelled) == Job::kCancelled) continue;
      if (step.job->submitter_ != runtime::calling_thread()) sequence->listener_.on_cancelled(step.job->submitter_);
    }
    if (which == Jobs::All) note_dropped_work(*sequence);
  }
  advance(section);
  staff(section, false);
  const auto is_stopping = [](const auto& sequence) {
    const Job* job = running_job(*sequence);
    return job != nullptr && job->cancelled_ != 0;
  };
  while (std::any_of(active_.begin(), active_.end(), is_stopping)) {
    const uint32_t seen = progress_;
    section.unlock();
    sleep_until_progress(seen, now_ns() + kWorkerSpinNs);
    section.lock();
  }
}

void Scheduler::start_worker() {
  if (start_thread([] { instance().work(); })) return;
  Section section(*this);
  --searching_;
  if (--workers_ > 0) return;
  for (const auto& sequence : active_) {
    sequence->listener_.on_failure("the system refused to start a thread for kernels: raise the limit on processes");
    for (const Sequence::Step& step : sequence->steps_) {
      if (step.job) step.job->cancelled_ = Job::kCancelled;
    }
    note_dropped_work(*sequence);
  }
  advance(section);
}

void Scheduler::before_fork() {
  // The child gets no workers, so it should get finished arrays.
  const int64_t deadline = now_ns() + kForkGraceNs;
  for (lock_.lock(); !active_.empty() && now_ns() < deadline; lock_.lock()) {
    const uint32_t seen = progress_;
    lock_.unlock();
    sleep_until_progress(seen, deadline);
  }
}

void Scheduler::after_fork_in_child() {
  busy_ = helping_waiters_ = searching_ = sleeping_ = workers_ = 0;
  wake_permits_ = 0;
  sleeping_waiters_ = 0;
  for (const auto& sequence : active_) {
    sequence->listener_.on_left_to_parent();
    for (Sequence::Step& step : sequence->steps_) {
      if (step.reach) step.reach->is_reached = step.reach->follows_dropped_work = true;
      // A thread that is gone may have been changing the job.
      std::ignore = step.job.release();
    }
    sequence->steps_.clear();
    sequence->is_idle_ = true;
  }
  active_.clear();
  lock_.unlock();
}

}  // namespace lanewise::cpu
