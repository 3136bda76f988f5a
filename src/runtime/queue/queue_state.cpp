#include "runtime/queue/queue_state.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "lanewise/error.h"
#include "runtime/critical_work.h"
#include "runtime/device/device_state.h"
#include "runtime/host.h"
#include "runtime/tool.h"

namespace lanewise::runtime {
namespace {

using namespace std::chrono_literals;

/// How long a wait goes without looking for Ctrl-C.
constexpr auto kPatience = 40ms;
/// A wait for a whole stream that lasts longer is worth a marker.
constexpr std::chrono::nanoseconds kBriefWait = 1ms;

/// Asking the device how far it is costs about as much as a launch, so it is done once for this much retained memory,
/// where each object weighs at least a sixteenth.
constexpr size_t kWeightBetweenPolls = size_t{32} << 20;

void refuse_if_dropped(const Marker& reached) {
  if (!reached.follows_dropped_work()) return;
  throw DeviceError(
      "the work of this event was dropped before it had ended, as Ctrl-C does\n"
      "help: arrays hold only part of its results; submit it again");
}

void attend_to_host() {
  try {
    host().check_interrupt();
    deliver_prints();
  } catch (...) {
    // The caller is about to unwind, and its arrays with it.
    cancel_all_work();
    throw;
  }
}

}  // namespace

QueueState::QueueState(DeviceState& device, StreamKind kind)
    : device_(device),
      kind_(kind),
      emulates_links_(kind != StreamKind::Independent && !device.traits().links_streams),
      stream_(device.driver().create_stream(kind, reports_)) {}

QueueState::QueueState(DeviceState& device, uintptr_t native_handle)
    : device_(device),
      kind_(StreamKind::Linked),
      owner_(native_handle == kPerThreadStream ? calling_thread() : ThreadNumber::Any),
      emulates_links_(!device.traits().links_streams),
      stream_(device.driver().adopt_stream(native_handle, reports_)) {}

void QueueState::note_device_failure() const { device_.note_failure(); }

void QueueState::await(auto has_ended) {
  const uint64_t cancellations = device_.cancellations();
  const auto wait_a_while = [&] {
    const Blocking blocking;
    return has_ended(kPatience);
  };
  try {
    if (has_ended(0ns)) return;
    while (!wait_a_while()) attend_to_host();
  } catch (const DeviceError&) {
    note_device_failure();
    throw;
  }
  if (device_.cancellations() == cancellations) return;
  const CriticalWork telling;  // If the program's exit is the cause, nobody is told.
  reports_.on_cancelled(calling_thread());
}

void QueueState::await_marker(Marker& marker) {
  await([&](std::chrono::nanoseconds patience) { return marker.wait(patience); });
}

void QueueState::link() {
  const auto keep_behind = [this](QueueState& other, std::atomic<Ticket>& followed) {
    const Ticket latest = other.submitted_;
    if (followed == latest) return;
    tell_tool_of_following(other, latest);
    if (!other.stream_->wait(0ns)) stream_->wait_for(other.stream_->mark(false));
    followed = latest;
  };
  if (kind_ == StreamKind::Linked) return keep_behind(device_.default_queue(), follows_default_);
  if (!device_.has_linked_queues()) return;
  for (const auto& other : device_.queues_ahead()) keep_behind(*other, other->followed_by_default_);
}

void QueueState::get_ahead() {
  if (!is_ahead_.exchange(true)) device_.note_ahead(*this);
}

void QueueState::tell_tool_of_following(QueueState& other, Ticket up_to) {
  if (const auto tool = active_tool()) tool->on_follow({*this, submitted_ + 1}, {other, up_to});
}

void QueueState::hold_until(const std::shared_ptr<Marker>& marker, const DeviceState& marker_device) {
  if (&marker_device.backend() == &device_.backend()) {
    stream_->wait_for(marker);
  } else if (!marker->wait(0ns)) {
    stream_->call([marker, reports = &reports_] {
      try {
        while (!marker->wait(kPatience)) {
        }
        refuse_if_dropped(*marker);
      } catch (const Error& error) {
        reports->on_failure(error.what());
      }
    });
  }
  take_ticket();
}

void QueueState::follow(const Event& event) {
  const EventState& state = event.state();
  if (state.is_captured && !(state.queue.get() == this && is_captured())) refuse_captured_event();
  if (!state.is_captured && state.queue->device_.traits().can_cancel && state.end->wait(0ns))
    refuse_if_dropped(*state.end);
  tell_tool_of_following(*state.queue, state.ticket);
  if (state.queue.get() == this || state.queue->is_known_done(state.ticket)) return;
  hold_until(state.end, state.queue->device_);
}

void QueueState::follow(QueueState& other) {
  if (&other == this) return;
  other.order_with_default_queue();
  tell_tool_of_following(other, kAllTickets);
  hold_until(other.stream_->mark(false), other.device_);
}

void QueueState::begin_capture(Recording& recording) {
  Recording* none = nullptr;
  if (!recording_.compare_exchange_strong(none, &recording)) throw LaunchError("this queue is being captured already");
}

Ticket QueueState::count_work(Ticket count) {
  const Ticket before = take_tickets(count) - count;
  if (before / kThrottleInterval != (before + count) / kThrottleInterval) throttle();
  return before + count;
}

EventState QueueState::commence(std::span<const Event> depends) {
  EventState event{.queue = shared_from_this(), .submit_ns = now_ns()};
  for (const Event& dependency : depends) follow(dependency);
  if (Recording* recording = recording_) {
    event.is_captured = true;
    event.start = event.end = recording->mark(true);
    return event;
  }
  if (trace::is_on()) trace_dependencies(*this, depends);
  order_with_default_queue();
  // The ticket comes first, or it could cover work that another thread puts behind the marker.
  event.ticket = count_work(1);
  event.start = stream_->mark(true);
  return event;
}

Event QueueState::conclude(EventState event) {
  if (trace::is_on()) event.tasks = latest_tasks(*this);
  if (const Ticket latest = submitted_; latest == event.ticket || event.is_captured) {
    event.end = event.start;
  } else {
    event.ticket = latest;
    event.end = stream_->mark(true);
  }
  return Event(std::make_shared<const EventState>(std::move(event)));
}

void QueueState::throttle() {
  std::shared_ptr<Marker> marker = stream_->mark(false);
  {
    const std::lock_guard lock(mutex_);
    std::swap(marker, throttle_marker_);
  }
  if (!marker || marker->wait(0ns)) return;
  const TracedWait traced("room in the queue", device_, this);
  await_marker(*marker);
}

void QueueState::note_done(Ticket ticket) {
  Ticket known = completed_;
  while (known < ticket && !completed_.compare_exchange_weak(known, ticket)) {
  }
}

bool QueueState::is_done(Ticket ticket) {
  if (is_known_done(ticket)) return true;
  const std::lock_guard lock(mutex_);
  while (!checkpoints_.empty() && checkpoints_.front().marker->wait(0ns)) {
    note_done(checkpoints_.front().ticket);
    checkpoints_.pop_front();
  }
  if (!is_known_done(ticket) && (checkpoints_.empty() || checkpoints_.back().ticket < ticket)) {
    const Ticket latest = submitted_;
    if (stream_->wait(0ns)) {
      note_done(latest);
    } else {
      checkpoints_.push_back({latest, stream_->mark(false)});
    }
  }
  return is_known_done(ticket);
}

bool QueueState::is_idle() {
  catch_up();
  if (kind_ == StreamKind::Default) order_with_default_queue();
  const Ticket latest = submitted_;
  if (!stream_->wait(0ns)) return false;
  tell_tool_of_wait({*this, kAllTickets});
  retire(latest);
  return true;
}

bool QueueState::is_spent() noexcept {
  try {
    return (is_known_done(submitted_) || stream_->wait(0ns)) && !reports_.has_error() && !stream_->must_last();
  } catch (const Error&) {
    return false;
  }
}

void QueueState::finish() {
  const TracedWait traced("queue", device_, this);
  if (kind_ == StreamKind::Default) order_with_default_queue();
  const Ticket latest = submitted_;
  drain();
  tell_tool_of_wait({*this, kAllTickets});
  retire(latest);
}

void QueueState::drain() {
  // Other threads may never let the stream fall idle.
  std::shared_ptr<Marker> end;
  await([&](std::chrono::nanoseconds patience) {
    if (!end && stream_->wait(std::min(patience, kBriefWait))) return true;
    if (patience == 0ns) return false;
    if (!end) end = stream_->mark(false);
    return end->wait(patience);
  });
}

bool QueueState::finish_by(int64_t deadline_ns) {
  const Ticket latest = submitted_;
  bool finished = false;
  {
    const Blocking blocking;
    finished = stream_->wait(std::chrono::nanoseconds(std::max<int64_t>(deadline_ns - now_ns(), 0)));
  }
  if (finished) retire(latest);
  return finished;
}

void QueueState::wait() {
  if (is_captured()) refuse_capture("a wait for the queue", "wait after graph.replay()");
  catch_up();
  finish();
  report();
}

void QueueState::wait(Marker& marker, Ticket ticket) {
  const TracedWait traced("event", device_, this);
  await_marker(marker);
  tell_tool_of_wait({*this, ticket});
  retire(ticket);
  report();
  refuse_if_dropped(marker);
}

void QueueState::report() {
  deliver_output();
  reports_.throw_error();
  if (kind_ == StreamKind::Linked) device_.default_queue().reports_.throw_error();
  if (kind_ != StreamKind::Default || !device_.has_linked_queues() || !Reports::was_any_error_kept()) return;
  for (const auto known = device_.queues(); const auto& other : *known) {
    if (other->kind_ == StreamKind::Linked) other->reports_.throw_error();
  }
}

void QueueState::retain(Ticket ticket, std::shared_ptr<void> owner, size_t bytes) noexcept {
  {
    const std::lock_guard lock(mutex_);
    retained_.push_back({ticket, std::move(owner)});
    retains_ = true;
    retained_weight_ += std::max(bytes, kWeightBetweenPolls / 16);
    if (retained_weight_ < kWeightBetweenPolls) return;
    retained_weight_ = 0;
  }
  try {
    is_done(ticket);
    retire(completed_);
  } catch (const Error& error) {
    reports_.on_failure(error.what());
  }
}

void QueueState::retire(Ticket ticket) {
  note_done(ticket);
  if (trace::is_on(trace::Point::Signal)) emit_signals();
  if (!retains_) return;
  std::vector<std::shared_ptr<void>> released;  // Outlives the lock: an owner's destructor may do anything.
  const std::lock_guard lock(mutex_);
  while (!retained_.empty() && is_known_done(retained_.front().ticket)) {
    released.push_back(std::move(retained_.front().owner));
    retained_.pop_front();
  }
  retains_ = !retained_.empty();
}

}  // namespace lanewise::runtime
