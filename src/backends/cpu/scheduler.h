// The worker threads, and the order in which they take work.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "backends/cpu/job.h"
#include "runtime/backend.h"
#include "runtime/spin_lock.h"

namespace lanewise::cpu {

/// A place in a sequence.
struct Point {
  std::atomic<bool> is_reached = false;
  int64_t time_ns = 0;
  bool follows_dropped_work = false;  ///< Like the time, it is final once the point is reached.
};

/// Steps that happen one after another: the work of one stream.
class Sequence {
 public:
  explicit Sequence(runtime::Listener& listener) : listener_(listener) {}

  bool is_idle() const { return is_idle_.load(std::memory_order_acquire); }
  const std::atomic<bool>& idle_flag() const { return is_idle_; }

 private:
  friend class Scheduler;

  /// One of the three.
  struct Step {
    std::unique_ptr<Job> job = {};
    std::shared_ptr<Point> reach = {}, await = {};
  };

  runtime::Listener& listener_;
  std::deque<Step> steps_;
  std::atomic<bool> is_idle_ = true;
};

/// There is a seat for each core. A thread takes one to run chunks of a job: a worker, or the user's thread while it
/// waits. One seat is left for the user's thread until that goes to sleep or a job turns out long, so short work never
/// has more busy threads than cores. Beyond the seats, every sequence that can run has a thread, so none can starve
/// another.
class Scheduler {
 public:
  /// The process's only one. Its threads start when there is work for them.
  static Scheduler& instance();

  int seats() const { return seats_; }

  void run(const std::shared_ptr<Sequence>& sequence, std::unique_ptr<Job> job);
  void reach(const std::shared_ptr<Sequence>& sequence, const std::shared_ptr<Point>& point);
  void await(const std::shared_ptr<Sequence>& sequence, const std::shared_ptr<Point>& point);

  /// Waits about `patience` for `flag`, which belongs to `sequence` or one of its points, and helps meanwhile.
  bool wait(Sequence& sequence, const std::atomic<bool>& flag, std::chrono::nanoseconds patience);
  enum class Jobs : uint8_t { All, Awaited };
  /// Drops and stops jobs, and returns once no thread is in them.
  void cancel(Jobs which);

 private:
  class Section;

  Scheduler();

  void append(const std::shared_ptr<Sequence>& sequence, Sequence::Step step);

  // These need the lock.
  void advance(Section& section);
  static bool advance(Section& section, Sequence& sequence);
  static void note_dropped_work(Sequence& sequence);
  static Job* running_job(const Sequence& sequence);
  Sequence* find_work() const;
  bool has_room_for_waiter(const Sequence& sequence) const;
  bool has_core_to_spin_on() const;
  /// Wakes or starts the workers that the jobs need.
  void staff(Section& section, bool fill_every_seat);
  /// Releases the lock while it runs chunks, until there are none or it is `deadline_ns`.
  void take_part(Section& section, Sequence& sequence, int64_t deadline_ns, bool is_worker);

  void work();
  static void spin_until_changed(const std::atomic<uint32_t>& word, uint32_t seen, int64_t deadline_ns);
  void sleep_until_progress(uint32_t seen, int64_t deadline_ns);
  void start_worker();
  void before_fork();
  void after_fork_in_child();

  const int seats_;
  /// After this long, a seat that the user's thread leaves empty has cost as much as waking that thread will.
  const int64_t long_job_ns_;

  alignas(64) runtime::SpinLock lock_;
  std::vector<std::shared_ptr<Sequence>> active_;  ///< Those with steps.
  int busy_ = 0;                                   ///< Threads in a job.
  int helping_waiters_ = 0;                        ///< Those of them that are not workers.
  int searching_ = 0;                              ///< Workers that are awake, or being woken, and have no job.
  int sleeping_ = 0;
  int workers_ = 0;

  alignas(64) std::atomic<uint32_t> openings_ = 0;  ///< Changes when a job gets units to hand out.
  alignas(64) std::atomic<uint32_t> progress_ = 0;  ///< Changes when a step ends.
  std::atomic<int> sleeping_waiters_ = 0;
  alignas(64) std::atomic<uint32_t> wake_permits_ = 0;
};

}  // namespace lanewise::cpu
