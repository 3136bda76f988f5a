#include "lanewise/event.h"

#include <algorithm>

#include "runtime/queue/queue_state.h"
#include "runtime/tool.h"

namespace lanewise {

void Event::wait() const { state_->queue->wait(*state_->end, state_->ticket); }

bool Event::done() const {
  if (!state_->end->wait({})) return false;
  runtime::tell_tool_of_wait({*state_->queue, state_->ticket});
  state_->queue->retire(state_->ticket);
  return true;
}

int64_t Event::submit_ns() const { return state_->submit_ns; }

int64_t Event::start_ns() const {
  wait();
  // A device's clock is matched to the host's only within some microseconds.
  return std::max(state_->submit_ns, state_->start->time_ns());
}

int64_t Event::end_ns() const {
  const int64_t start = start_ns();
  return start + state_->end->nanoseconds_since(*state_->start);
}

int64_t Event::nanoseconds_since(const Event& earlier) const {
  earlier.wait();
  wait();
  if (&state_->queue->device() != &earlier.state_->queue->device()) return end_ns() - earlier.end_ns();
  return state_->end->nanoseconds_since(*earlier.state_->end);
}

uintptr_t Event::native_handle() const { return state_->end->native_handle(); }

}  // namespace lanewise
