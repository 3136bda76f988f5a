// A back end's stream, with the ordering rules and the bookkeeping that all back ends share.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <span>

#include "lanewise/error.h"
#include "lanewise/event.h"
#include "runtime/backend.h"
#include "runtime/memory/memory.h"
#include "runtime/queue/recording.h"
#include "runtime/queue/reports.h"
#include "runtime/tracing.h"

namespace lanewise::runtime {

class DeviceState;

struct EventState {
  std::shared_ptr<QueueState> queue;
  Ticket ticket;
  int64_t submit_ns;
  std::shared_ptr<Marker> start, end;
  bool is_captured = false;
  std::vector<TaskId> tasks = {};  ///< What it stands for in the trace.
};

/// Work is numbered by tickets, so that submitting it costs no marker. Markers are recorded only when somebody needs to
/// know how far the queue has come.
class QueueState : public std::enable_shared_from_this<QueueState> {
 public:
  QueueState(DeviceState& device, StreamKind kind);
  QueueState(DeviceState& device, uintptr_t native_handle);

  DeviceState& device() const { return device_; }
  uintptr_t native_handle() const { return owner_ != ThreadNumber::Any ? kPerThreadStream : stream_->native_handle(); }
  Reports& reports() { return reports_; }
  StreamKind kind() const { return kind_; }
  /// The one thread that it serves, if it stands for `kPerThreadStream`.
  ThreadNumber owner() const { return owner_; }
  QueueTrace& trace() { return trace_; }

  /// The way in for one launch, copy or fill: as `enqueue`, unless the queue is captured. `describe()` gives its
  /// `Task`, and is called only if there is a trace.
  void submit(std::span<Memory* const> memories, auto&& work, auto&& describe) {
    if (is_captured() || trace::is_on()) [[unlikely]] {
      return submit_observed(memories, work, describe);
    }
    enqueue(memories, work);
  }
  /// Takes this many tickets, which may be reason to hold the host back, and returns the last.
  Ticket count_work(Ticket count);

  /// Until `end_capture`, submitted work goes to `recording`. Throws `LaunchError` if it is captured already.
  void begin_capture(Recording& recording);
  void end_capture() { recording_ = nullptr; }
  Recording* recording() const { return recording_; }
  bool is_captured() const { return recording_.load(std::memory_order_relaxed) != nullptr; }
  std::unique_ptr<Batch> batch(const std::function<void(Stream&)>& commands) { return stream_->batch(commands); }

  /// Calls `work(stream)`, ordered after what the rules say, and keeps `memories` until it has ended.
  Ticket enqueue(std::span<Memory* const> memories, auto&& work) {
    order_with_default_queue();
    for (const Memory* memory : memories) memory->order_after_last_owner(*this);
    try {
      work(*stream_);
    } catch (const DeviceError&) {
      note_device_failure();
      throw;
    }
    const Ticket ticket = take_ticket();
    for (Memory* memory : memories) memory->note_use(*this, ticket);
    if (ticket % kThrottleInterval == 0) [[unlikely]] {
      throttle();
    }
    return ticket;
  }

  /// Makes later work follow `depends`, and stamps the time. The work of the event goes between this and `conclude`.
  EventState commence(std::span<const Event> depends);
  Event conclude(EventState event);

  /// Holds later work back until `event`, or all the work that `other` has now, has ended.
  void follow(const Event& event);
  void follow(QueueState& other);

  /// See `Stream::catch_up`.
  void catch_up() { stream_->catch_up(); }
  /// Orders the next work as `enqueue` would, and says which ticket it will get.
  Ticket prepare_next() {
    order_with_default_queue();
    return submitted_ + 1;
  }
  /// A ticket for work that was given to the stream behind our back.
  Ticket take_ticket() { return take_tickets(1); }
  /// For `DeviceState::queues_ahead`: false if the default queue has caught up, and then this leaves that list.
  bool stays_ahead() {
    is_ahead_ = false;
    return followed_by_default_ != submitted_ && !is_ahead_.exchange(true);
  }
  Ticket latest_ticket() const { return submitted_; }
  /// Whether `ticket`'s work is known to have ended, without asking the device.
  bool is_known_done(Ticket ticket) const { return completed_.load(std::memory_order_acquire) >= ticket; }
  /// Asks the device, without waiting.
  bool is_done(Ticket ticket);
  bool is_idle();
  bool has_unfinished_work() const { return !is_known_done(submitted_) || retains_; }
  /// It has no work left, and no error to tell of.
  bool is_spent() noexcept;

  /// Waits for all work so far, then delivers its output and throws its first error.
  void wait();
  /// The same for the work up to `marker`, whose ticket is given. If that work was dropped, it throws every time.
  void wait(Marker& marker, Ticket ticket);
  /// Only waits.
  void finish();
  /// Waits on a tool's behalf. The program learns nothing from it, so it orders nothing.
  void drain();
  /// Deaf to interruptions. False if the time has run out.
  bool finish_by(int64_t deadline_ns);

  /// Keeps `owner`, which holds `bytes`, until `ticket`'s work has ended.
  void retain(Ticket ticket, std::shared_ptr<void> owner, size_t bytes) noexcept;
  /// Records that `ticket`'s work has ended, and lets go of what was kept for it.
  void retire(Ticket ticket);

 private:
  struct Checkpoint {
    Ticket ticket;
    std::shared_ptr<Marker> marker;
  };
  struct Retained {
    Ticket ticket;
    std::shared_ptr<void> owner;
  };

  /// The host may run at most twice this many submissions ahead, which bounds the memory that they hold.
  static constexpr Ticket kThrottleInterval = 16384;

  /// Out of line, so that other launches do not pay for its frame.
  [[gnu::noinline]] void submit_observed(std::span<Memory* const> memories, auto& work, auto& describe) {
    if (Recording* recording = recording_) {
      recording->keep(memories);
      return work(*recording);
    }
    Submission submission(*this, describe());
    enqueue(memories, [&](Stream& stream) { submission.run(stream, work); });
  }

  Ticket take_tickets(Ticket count) {
    const Ticket last = submitted_.fetch_add(count) + count;
    if (emulates_links_ && kind_ == StreamKind::Linked && !is_ahead_) get_ahead();
    return last;
  }
  void get_ahead();
  void order_with_default_queue() {
    if (emulates_links_) link();
  }
  void link();
  void tell_tool_of_following(QueueState& other, Ticket up_to);
  void hold_until(const std::shared_ptr<Marker>& marker, const DeviceState& marker_device);
  /// Calls `has_ended(patience)` until it is true, and looks for interruptions meanwhile.
  void await(auto has_ended);
  void await_marker(Marker& marker);
  void throttle();
  void note_done(Ticket ticket);
  void report();
  void note_device_failure() const;

  DeviceState& device_;
  StreamKind kind_;
  ThreadNumber owner_ = ThreadNumber::Any;
  bool emulates_links_;
  Reports reports_;
  std::unique_ptr<Stream> stream_;
  std::atomic<Recording*> recording_ = nullptr;
  QueueTrace trace_;

  std::atomic<Ticket> submitted_ = 0, completed_ = 0;
  /// Of a linked queue: the last ticket of the default queue that it follows, and its own that the default one does.
  std::atomic<Ticket> follows_default_ = 0, followed_by_default_ = 0;
  std::atomic<bool> is_ahead_ = false;

  std::mutex mutex_;
  std::deque<Checkpoint> checkpoints_;
  std::shared_ptr<Marker> throttle_marker_;
  std::deque<Retained> retained_;
  size_t retained_weight_ = 0;
  std::atomic<bool> retains_ = false;
};

}  // namespace lanewise::runtime
