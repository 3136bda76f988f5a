#include "checker/queues.h"

#include <algorithm>
#include <bit>
#include <iterator>

#include "runtime/queue/queue_state.h"

namespace lanewise::checker {
namespace {

bool began_earlier(const Queues::History* a, const Queues::History* b) {
  return a->pending.front().begin < b->pending.front().begin;
}

}  // namespace

const Work& Queues::History::work_at(Clock clock) const {
  return *std::prev(
      std::partition_point(pending.begin(), pending.end(), [&](const Work& w) { return w.begin <= clock; }));
}

void Queues::History::add_trail(runtime::AddressRange range, uint64_t coverage, Trail trail) {
  constexpr size_t kHarmlessBytes = 1 << 19;
  footprints.at({range.begin, range.end})
      .trails.add(coverage, std::move(trail), shadow, kHarmlessBytes + 2 * (range.end - range.begin));
}

void Queues::History::complete_shadow() {
  for (auto& entry : footprints) entry.second.trails.move_to(shadow);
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

std::vector<Queues::Place> Queues::places_in(runtime::AddressRange range) const {
  const auto footprint_of = [](const User& user) -> Footprint& {
    return user.history->footprints.at({user.begin, user.end});
  };
  std::vector<User> users = users_of(range, false);
  std::sort(users.begin(), users.end(),
            [&](const User& a, const User& b) { return footprint_of(a).first < footprint_of(b).first; });
  std::vector<Place> places;
  places.reserve(users.size());
  for (const User& user : users) places.push_back({*user.history, {user.begin, user.end}, footprint_of(user)});
  return places;
}

bool Queues::may_be_copied_to(runtime::AddressRange range) const {
  const std::vector<User> writers = users_of(range, true);
  return std::any_of(writers.begin(), writers.end(), [](const User& user) {
    const History& history = *user.history;
    return !history.pending.empty() &&
           history.footprints.at({user.begin, user.end}).last_copy >= history.pending.front().begin;
  });
}

std::vector<Queues::History*> Queues::ending_by(runtime::QueuePoint done, Clock now) {
  std::vector<History*> found;
  for (const auto& entry : known_after(done, now)) found.push_back(&histories_.at(entry.first));
  std::sort(found.begin(), found.end(), began_earlier);
  return found;
}

Queues::History* Queues::pending(const runtime::QueueState& queue, Clock begin) {
  return is_news({&queue, begin + 1}) ? &histories_.at(&queue) : nullptr;
}

std::vector<Queues::History*> Queues::busy() {
  std::vector<History*> found;
  for (auto& entry : histories_) {
    if (!entry.second.pending.empty()) found.push_back(&entry.second);
  }
  std::sort(found.begin(), found.end(), began_earlier);
  return found;
}

Queues::User Queues::user_of(History& history, std::pair<uintptr_t, uintptr_t> bytes, bool writes) {
  return {writes, static_cast<int>(std::bit_width(bytes.second - bytes.first)), bytes.first, bytes.second, &history};
}

void Queues::forget_users(History& history, std::pair<uintptr_t, uintptr_t> bytes) {
  for (const bool writes : {false, true}) users_.erase(user_of(history, bytes, writes));
}

void Queues::visit_users(runtime::AddressRange range, bool only_writers,
                         const std::function<bool(const User&)>& visit) const {
  const auto from = [&](int scale, uintptr_t begin) {
    return users_.lower_bound({only_writers, scale, begin, 0, nullptr});
  };
  const auto goes_on = [&](const User& user) { return !range.overlaps({user.begin, user.end}) || visit(user); };
  for (auto group = from(0, 0); group != users_.end() && group->writes == only_writers;
       group = from(group->scale + 1, 0)) {
    const uintptr_t lowest = range.begin - std::min(range.begin, uintptr_t{1} << group->scale);
    if (!std::all_of(from(group->scale, lowest), from(group->scale, range.end), goes_on)) return;
  }
}

std::vector<Queues::User> Queues::users_of(runtime::AddressRange range, bool only_writers) const {
  std::vector<User> found;
  visit_users(range, only_writers, [&](const User& user) {
    found.push_back(user);
    return true;
  });
  return found;
}

size_t Queues::company(const runtime::QueueState& queue, runtime::AddressRange range, bool writes) const {
  size_t count = 0;
  visit_users(range, !writes,
              [&](const User& user) { return user.history->queue.get() == &queue || ++count < kCrowd; });
  return count;
}

void Queues::use(History& history, runtime::AddressRange range, runtime::Memory* memory, bool writes) {
  if (memory == nullptr) return;
  const Clock now = history.pending.back().begin;
  Footprint& own = history.footprints[{range.begin, range.end}];
  if (own.memory.expired()) own = {.first = now};
  own.last = now;
  if (writes) own.last_write = now;
  if (writes && !history.pending.back().kernel) own.last_copy = now;
  own.memory = memory->weak_from_this();
  own.lent = memory->is_ordinary() ? own.memory.lock() : nullptr;
  users_.insert(user_of(history, {range.begin, range.end}, false));
  if (writes) users_.insert(user_of(history, {range.begin, range.end}, true));
}

std::vector<Queues::Rival> Queues::rivals(runtime::QueueState& queue, runtime::AddressRange range, bool writes) {
  const History& history = history_of(queue);
  std::map<const History*, Clock> since;
  for (const User& user : users_of(range, !writes)) {
    History& other = *user.history;
    const auto entry = other.footprints.find({user.begin, user.end});
    Footprint& footprint = entry->second;
    if (footprint.memory.expired()) {
      forget_users(other, entry->first);
      other.footprints.erase(entry);
      continue;
    }
    if (&other == &history || other.pending.empty()) continue;
    Clock ordered = other.pending.front().begin;
    if (!history.follows.empty() && history.follows.back().second.contains(other.queue.get())) {
      ordered = std::max(ordered, history.follows.back().second.at(other.queue.get()));
    }
    if ((writes ? footprint.last : footprint.last_write) < ordered) continue;
    footprint.trails.move_to(other.shadow);
    Clock& first = since.try_emplace(&other, Stamp::kClocks).first->second;
    first = std::min(first, std::max(footprint.first, ordered));
  }
  std::vector<Rival> found;
  found.reserve(since.size());
  for (const auto& [other, first] : since) found.push_back({other, first});
  // The map's order is that of addresses, which differs from run to run.
  std::sort(found.begin(), found.end(), [](const Rival& a, const Rival& b) { return a.since < b.since; });
  return found;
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
  if (!follows.empty() && follows.back().first >= later.ticket) {
    for (const auto& [queue, until] : known)
      follows.back().second[queue] = std::max(follows.back().second[queue], until);
    return;
  }
  if (!follows.empty()) {
    for (const auto& entry : follows.back().second) {
      if (is_news(entry)) known[entry.first] = std::max(known[entry.first], entry.second);
    }
  }
  follows.emplace_back(later.ticket, std::move(known));
}

void Queues::wait(runtime::QueuePoint done, Clock now) {
  std::vector<const runtime::QueueState*> candidates = {&done.queue};
  for (const auto& [queue, until] : known_after(done, now)) {
    std::deque<Work>& pending = histories_.at(queue).pending;
    while (!pending.empty() && pending.front().begin < until) pending.pop_front();
    candidates.push_back(queue);
  }
  // A queue that only follows others is found by a sweep, whose cost is spread over the waits.
  constexpr size_t kQueuesForEachWait = 8;
  if (++waits_since_sweep_ * kQueuesForEachWait >= histories_.size()) {
    waits_since_sweep_ = 0;
    for (const auto& entry : histories_) candidates.push_back(entry.first);
  }
  // They go last: letting go of the host's memory may run its code, and that may come back here.
  std::vector<decltype(histories_)::node_type> settled;
  const auto has_news = [&](const Known& known) {
    return std::any_of(known.begin(), known.end(), [&](const auto& item) { return is_news(item); });
  };
  for (const runtime::QueueState* queue : candidates) {
    const auto entry = histories_.find(queue);
    if (entry == histories_.end()) continue;
    History& history = entry->second;
    while (!history.follows.empty() && !has_news(history.follows.front().second)) history.follows.pop_front();
    if (!history.pending.empty() || !history.follows.empty()) continue;
    for (const auto& footprint : history.footprints) forget_users(history, footprint.first);
    settled.push_back(histories_.extract(entry));
  }
}

}  // namespace lanewise::checker
