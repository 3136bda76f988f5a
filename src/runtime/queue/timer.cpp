#include "lanewise/timer.h"

#include "lanewise/error.h"

namespace lanewise {

void Timer::start(const Queue& queue) { started_.push_back({queue, queue.barrier()}); }

void Timer::stop() {
  if (started_.empty()) throw Error("the timer is not running");
  const Started started = std::move(started_.back());
  started_.pop_back();
  laps_.push_back({started.begin, started.queue.barrier()});
}

const Lap& Timer::last() const {
  if (laps_.empty()) throw Error("the timer has not finished timing anything yet");
  return laps_.back();
}

}  // namespace lanewise
