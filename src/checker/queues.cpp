#include "checker/queues.h"

#include <algorithm>

#include "runtime/queue/queue_state.h"

namespace lanewise::checker {

const Work& Queues::History::work_at(Clock clock) const {
  return *std::prev(
      std::partition_point(pending.begin(), pending.end(), [&](const Work& w) { return w.begin <= clock; }));
}

Queues::History& Queues::history_of(runtime::QueueState& queue) {
  History& history = histories_[&queue];
  if (!history.queue) history.queue = queue.shared_from_this();
  return history;
}

Queues::History& Queues::submit(runtime::QueueState& queue, Work work) {
  History& history = history_of(queue);
  history.pending.push_back(std::move(work));
  return history;
}

std::vector<Queues::Rival> Queues::use(History& history, runtime::AddressRange range, runtime::Memory* memory,
                                       bool writes) {
  const Clock now = history.pending.back().begin;
  if (memory != nullptr) {
    Footprint& own = history.footprints[{range.begin, range.end}];
    if (own.memory.expired()) own = {.first = now};
    own.last = now;
    if (writes) own.last_write = now;
    own.memory = memory->weak_from_this();
    own.lent = memory->is_ordinary() ? own.memory.lock() : nullptr;
  }
  std::vector<Rival> rivals;
  for (auto& [queue, other] : histories_) {
    if (&other == &history || other.pending.empty()) continue;
    Clock ordered = other.pending.front().begin;
    if (!history.follows.empty() && history.follows.back().second.contains(queue)) {
      ordered = std::max(ordered, history.follows.back().second.at(queue));
    }
    if (ordered > other.pending.back().begin) continue;
    std::erase_if(other.footprints, [](const auto& entry) { return entry.second.memory.expired(); });
    Clock first = Stamp::kClocks;
    for (const auto& [bytes, footprint] : other.footprints) {
      const bool may_race = (writes ? footprint.last : footprint.last_write) >= ordered;
      if (may_race && range.overlaps({bytes.first, bytes.second})) first = std::min(first, footprint.first);
    }
    if (first != Stamp::kClocks) rivals.push_back({&other, std::max(first, ordered)});
  }
  // The map's order is that of addresses, which differs from run to run.
  std::sort(rivals.begin(), rivals.end(), [](const Rival& a, const Rival& b) { return a.since < b.since; });
  return rivals;
}

bool Queues::is_news(const Known::value_type& entry) const {
  const auto found = histories_.find(entry.first);
  return found != histories_.end() && !found->second.pending.empty() &&
         found->second.pending.front().begin < entry.second;
}

Queues::Known Queues::known_after(runtime::QueuePoint done, Clock now) const {
  const auto found = histories_.find(&done.queue);
  if (found == histories_.end()) return {};
  const History& history = found->second;
  const auto followed = std::partition_point(history.follows.begin(), history.follows.end(),
                                             [&](const auto& entry) { return entry.first <= done.ticket; });
  Known known = followed == history.follows.begin() ? Known() : std::prev(followed)->second;
  const auto next = std::partition_point(history.pending.begin(), history.pending.end(),
                                         [&](const Work& work) { return work.ticket <= done.ticket; });
  known[&done.queue] = next == history.pending.end() ? now + 1 : next->begin;
  std::erase_if(known, [&](const auto& entry) { return !is_news(entry); });
  return known;
}

void Queues::follow(runtime::QueuePoint later, runtime::QueuePoint earlier, Clock now) {
  Known known = known_after(earlier, now);
  if (known.empty()) return;
  auto& follows = history_of(later.queue).follows;
  if (!follows.empty()) {
    for (const auto& entry : follows.back().second) {
      if (is_news(entry)) known[entry.first] = std::max(known[entry.first], entry.second);
    }
    if (follows.back().first >= later.ticket) follows.pop_back();
  }
  follows.emplace_back(later.ticket, std::move(known));
}

void Queues::wait(runtime::QueuePoint done, Clock now) {
  for (const auto& [queue, until] : known_after(done, now)) {
    std::deque<Work>& pending = histories_.at(queue).pending;
    while (!pending.empty() && pending.front().begin < until) pending.pop_front();
  }
  // They go last: letting go of the host's memory may run its code, and that may come back here.
  std::vector<decltype(histories_)::node_type> settled;
  for (auto entry = histories_.begin(); entry != histories_.end();) {
    History& history = entry->second;
    const auto has_news = [&](const Known& known) {
      return std::any_of(known.begin(), known.end(), [&](const auto& item) { return is_news(item); });
    };
    while (!history.follows.empty() && !has_news(history.follows.front().second)) history.follows.pop_front();
    const auto current = entry++;
    if (history.pending.empty() && history.follows.empty()) settled.push_back(histories_.extract(current));
  }
}

}  // namespace lanewise::checker
