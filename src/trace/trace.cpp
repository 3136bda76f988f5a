#include "trace/trace.h"

#include <pthread.h>
#include <unistd.h>

#include <bit>
#include <charconv>
#include <cstdio>
#include <ctime>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "lanewise/error.h"
#include "support/text.h"
#include "support/utf8.h"
#include "trace/subscriber.h"

namespace lanewise::trace {

std::array<std::atomic<uint64_t>, kPoints.size()> detail::listeners = {};
std::atomic<uint64_t> detail::subscribed = 0;

namespace {

constexpr uint32_t kStreamVersion = 1;

/// FNV-1a, which unlike `std::hash` is the same in every build. Each piece ends with a byte that no text has.
constexpr uint64_t mix(uint64_t hash, std::string_view text) {
  constexpr uint64_t kPrime = 0x100000001B3;
  for (const char letter : text) hash = (hash ^ static_cast<uint8_t>(letter)) * kPrime;
  return (hash ^ 0xFF) * kPrime;
}
constexpr uint64_t kSeed = 0xCBF29CE484222325;

/// Uids keep clear of the sign bit, so that they compare equal as metadata too.
constexpr uint64_t as_uid(uint64_t hash) { return hash >> 1; }
constexpr uint64_t kRootUid = as_uid(mix(kSeed, "graph"));

/// A thread enters a subscriber without a lock or a shared write: it sets its own bit, then looks whether that still
/// listens. Closing does the two in the other order, so one of them sees the other.
struct ThreadState {
  int32_t id = 0;  ///< 0 until the registry lists it.
  bool is_muted = false;
  std::atomic<uint64_t> inside = 0;  ///< The subscribers that it is in.
  uint64_t parent = kRootUid;
  Location location;
};
thread_local constinit ThreadState thread_state;

/// Inlined, it would be looked up again after each call, which a record has no time for.
[[gnu::noinline]] ThreadState& look_up_thread() { return thread_state; }

struct Slot {
  std::atomic<bool> has_failed = false;
  uint64_t number = 0;  ///< 0 if it is free.
  std::shared_ptr<Subscriber> subscriber;
};

struct Registry {
  std::mutex mutex;
  std::array<Slot, 64> slots;
  std::vector<const ThreadState*> threads;
};

/// Never destroyed: other threads may emit while the process exits.
Registry* registry = nullptr;
pthread_key_t thread_key;
std::atomic<uint64_t> newest = 0, instances = 0;

void stop_listening(uint64_t bits) {
  for (std::atomic<uint64_t>& listeners : detail::listeners) listeners &= ~bits;
  detail::subscribed &= ~bits;
}

void create_registry() {
  registry = new Registry;
  pthread_key_create(&thread_key, [](void* /*state*/) {
    const std::lock_guard lock(registry->mutex);
    std::erase(registry->threads, &thread_state);
    thread_state.id = 0;
  });
  pthread_atfork(nullptr, nullptr, [] {
    stop_listening(~uint64_t{0});
    registry = new Registry;
    thread_state.id = 0;
  });
}

/// The subscribers that other threads are in. Needs the lock.
uint64_t visited_by_others() {
  uint64_t visited = 0;
  for (const ThreadState* thread : registry->threads) visited |= thread != &thread_state ? thread->inside.load() : 0;
  return visited;
}

/// For the exception that is being handled.
void fail(size_t index) noexcept {
  Slot& slot = registry->slots[index];
  stop_listening(uint64_t{1} << index);
  if (slot.has_failed.exchange(true)) return;
  std::string reason = "it threw an exception";
  try {
    throw;
  } catch (const std::exception& error) {
    reason = error.what();
  } catch (...) {  // NOLINT(bugprone-empty-catch): it has no words of its own
  }
  std::fprintf(stderr, "%s\n", slot.subscriber->failure(reason).c_str());
}

/// Without those that the thread is in.
uint64_t listeners_for(Point point, const ThreadState& thread) {
  return detail::listeners[static_cast<size_t>(point)].load(std::memory_order_acquire) &
         ~thread.inside.load(std::memory_order_relaxed);
}

inline void call_subscribers(Point point, const Record& record, uint64_t waiting, Audience audience,
                             ThreadState& thread) {
  const std::atomic<uint64_t>& listeners = detail::listeners[static_cast<size_t>(point)];
  const uint64_t outer = thread.inside.load(std::memory_order_relaxed);
  for (; waiting != 0; waiting &= waiting - 1) {
    const int index = std::countr_zero(waiting);
    const uint64_t bit = uint64_t{1} << index;
    Slot& slot = registry->slots[index];
    thread.inside = outer | bit;
    if ((listeners & bit) != 0 && slot.number > audience.after && slot.number <= audience.through) {
      try {
        slot.subscriber->receive(point, record);
      } catch (...) {
        fail(index);
      }
    }
  }
  thread.inside.store(outer, std::memory_order_release);
}

}  // namespace

int64_t now_ns() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * int64_t{1'000'000'000} + now.tv_nsec;
}

uint64_t newest_subscription() { return newest.load(std::memory_order_acquire); }

uint64_t root_uid() { return kRootUid; }

Location enclosing_location() { return thread_state.location; }

int32_t this_thread() {
  if (thread_state.id != 0) return thread_state.id;
  const std::lock_guard lock(registry->mutex);
  registry->threads.push_back(&thread_state);
  pthread_setspecific(thread_key, &thread_state);
  return thread_state.id = gettid();
}

bool is_in_subscriber() { return thread_state.inside != 0; }

Subject Subject::create(std::string_view kind, const char* name, Location location) {
  const uint64_t uid = as_uid(mix(mix(mix(mix(kSeed, kind), name), location.file), std::to_string(location.line)));
  return {name, location, uid, ++instances, thread_state.parent, {.through = newest_subscription()}};
}

int64_t emit(Point point, const Subject& subject, std::span<const Field> metadata) noexcept {
  ThreadState& thread = look_up_thread();
  const uint64_t waiting = listeners_for(point, thread);
  if (waiting == 0 || thread.is_muted) return 0;

  const PointInfo& info = kPoints[static_cast<size_t>(point)];
  const Record record{.stream = info.stream,
                      .type = info.type,
                      .uid = subject.uid,
                      .instance = subject.instance,
                      .parent = subject.parent,
                      .name = subject.name,
                      .file = subject.location.file,
                      .line = subject.location.line,
                      .thread = thread.id != 0 ? thread.id : this_thread(),
                      .time_ns = now_ns(),
                      .metadata = metadata.data(),
                      .metadata_count = metadata.size()};
  call_subscribers(point, record, waiting, subject.audience, thread);
  return record.time_ns;
}

void deliver(Point point, Record record) noexcept {
  ThreadState& thread = look_up_thread();
  const uint64_t waiting = listeners_for(point, thread);
  if (waiting == 0) return;
  this_thread();
  record.stream = kPoints[static_cast<size_t>(point)].stream;
  record.type = kPoints[static_cast<size_t>(point)].type;
  call_subscribers(point, record, waiting, {}, thread);
}

Span::Span(Point begin, const Subject& subject, std::span<const Field> metadata, std::span<const Field> end_metadata)
    : end_(static_cast<Point>(static_cast<int>(begin) + 1)),
      subject_(subject),
      end_metadata_(end_metadata),
      outer_location_(thread_state.location),
      begin_ns_(emit(begin, subject, metadata)) {
  thread_state.parent = subject.uid;
  thread_state.location = subject.location;
}

Span::~Span() {
  // A region in a coroutine may end out of turn, or on another thread.
  if (thread_state.parent == subject_.uid) {
    thread_state.parent = subject_.parent;
    thread_state.location = outer_location_;
  }
  emit(end_, subject_, end_metadata_);
}

Stage::Stage(const char* stage, std::string kernel, Location location)
    : kernel_(std::move(kernel)), stage_(field("stage", stage)) {
  if (!is_on()) return;
  const std::span<const Field> metadata(&stage_, 1);
  span_.emplace(Point::StageBegin, Subject::create(stage, kernel_.c_str(), location), metadata, metadata);
}

Muted::Muted() : outer_(std::exchange(thread_state.is_muted, true)) {}

Muted::~Muted() { thread_state.is_muted = outer_; }

void driver_call(const char* function, const std::string& arguments, int result, int64_t start_ns) {
  emit(Point::Call, Subject::create("call", function, enclosing_location()),
       {field("arguments", arguments), field("result", result), field("start_ns", start_ns)});
}

std::string hexadecimal(uint64_t value) {
  std::array<char, 16> digits = {};
  return cat("0x", std::string_view(digits.data(), std::to_chars(digits.begin(), digits.end(), value, 16).ptr));
}

Points points_of(std::string_view stream, std::string_view type) {
  Points points;
  for (size_t i = 0; i < kPoints.size(); ++i) {
    points[i] = (stream.empty() || stream == kPoints[i].stream) && (type.empty() || type == kPoints[i].type);
  }
  return points;
}

Points points_of(std::initializer_list<Point> points) {
  Points set;
  for (const Point point : points) set.set(static_cast<size_t>(point));
  return set;
}

uint32_t stream_version(std::string_view stream) {
  return !stream.empty() && points_of(stream).any() ? kStreamVersion : 0;
}

std::string Subscriber::failure(std::string_view reason) const {
  return printable_lines(cat("lanewise: the trace subscriber ", name(), " failed and gets no more records: ", reason));
}

Subscription::Subscription(std::shared_ptr<Subscriber> subscriber, Points points) {
  static std::once_flag created;
  std::call_once(created, create_registry);
  const std::lock_guard lock(registry->mutex);
  // A subscriber that closed itself is still being called, so it stays in its slot until that is used again.
  const uint64_t visited = visited_by_others() | thread_state.inside;
  while (registry->slots[slot_].number != 0 || (visited >> slot_ & 1) != 0) {
    if (++slot_ == registry->slots.size()) throw Error(cat("at most ", slot_, " trace subscribers can be active"));
  }
  Slot& slot = registry->slots[slot_];
  slot.subscriber.swap(subscriber);
  slot.has_failed = false;
  number_ = slot.number = newest + 1;
  const uint64_t bit = uint64_t{1} << slot_;
  for (size_t i = 0; i < points.size(); ++i) detail::listeners[i] |= points[i] ? bit : 0;
  detail::subscribed |= bit;
  newest = slot.number;
}

bool Subscription::close() noexcept {
  const uint64_t number = number_.exchange(0);
  Slot& slot = registry->slots[slot_];
  if (number == 0 || slot.number != number) return true;
  const uint64_t bit = uint64_t{1} << slot_;
  stop_listening(bit);
  const auto is_visited = [&] {
    const std::lock_guard lock(registry->mutex);
    return (visited_by_others() & bit) != 0;
  };
  while (is_visited()) std::this_thread::yield();
  try {
    slot.subscriber->finish();
  } catch (...) {
    fail(slot_);
  }
  const std::lock_guard lock(registry->mutex);
  slot.number = 0;
  return !slot.has_failed;
}

}  // namespace lanewise::trace
