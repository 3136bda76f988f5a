// Making trace records. With no subscriber, a trace point costs one load and one branch.
#pragma once

#include <array>
#include <atomic>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "lanewise/trace.h"

namespace lanewise::trace {

using Record = lanewise_trace_record;
using Field = lanewise_trace_field;

enum class Point : uint8_t {
#define POINT(enumerator, ...) enumerator,
#include "trace/points.def"
#undef POINT
};

struct PointInfo {
  const char *stream, *type, *keys;
};

inline constexpr std::array kPoints = {
#define POINT(enumerator, ...) PointInfo{__VA_ARGS__},
#include "trace/points.def"
#undef POINT
};

namespace detail {
/// One bit for each subscriber.
extern std::array<std::atomic<uint64_t>, kPoints.size()> listeners;
extern std::atomic<uint64_t> subscribed;
}  // namespace detail

inline bool is_on() { return detail::subscribed.load(std::memory_order_relaxed) != 0; }
inline bool is_on(Point point) {
  return detail::listeners[static_cast<size_t>(point)].load(std::memory_order_relaxed) != 0;
}

inline Field field(const char* key, const char* text) { return {key, text, 0}; }
inline Field field(const char* key, const std::string& text) { return {key, text.c_str(), 0}; }
Field field(const char* key, std::integral auto number) { return {key, nullptr, static_cast<int64_t>(number)}; }

/// A line of the user's program. The file's name lasts as long as the process.
struct Location {
  const char* file = "";
  int line = 0;
};

/// Subscriptions are numbered from 1. A record goes to those in (after, through], which is how each subscriber hears
/// of a queue or a node once, and of no end whose beginning it missed.
struct Audience {
  uint64_t after = 0, through = UINT64_MAX;
};
uint64_t newest_subscription();

/// What the records of one occurrence share. `name` is borrowed.
struct Subject {
  const char* name = "";
  Location location;
  uint64_t uid = 0, instance = 0, parent = 0;
  Audience audience;

  /// A new occurrence, within the thread's innermost span. The uid stands for `kind`, `name` and `location`.
  static Subject create(std::string_view kind, const char* name, Location location);
};

/// The uid of the graph, which is the parent of whatever is in no span.
uint64_t root_uid();
/// Of the thread's innermost span.
Location enclosing_location();
/// Only once there has been a subscriber.
int32_t this_thread();
bool is_in_subscriber();

/// Calls the subscribers, and returns the record's time, or 0 if there were none. They may run any code, so only
/// `Point::Call` may be emitted while a lock is held.
int64_t emit(Point point, const Subject& subject, std::span<const Field> metadata = {}) noexcept;
inline int64_t emit(Point point, const Subject& subject, std::initializer_list<Field> metadata) noexcept {
  return emit(point, subject, std::span(metadata.begin(), metadata.size()));
}

/// A begin record, and its end when this is destroyed. It is the parent of what its thread does in between.
class Span {
 public:
  /// The end is the point after `begin`.
  Span(Point begin, const Subject& subject, std::span<const Field> metadata = {},
       std::span<const Field> end_metadata = {});
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span();

  int64_t begin_ns() const { return begin_ns_; }

 private:
  Point end_;
  Subject subject_;
  std::span<const Field> end_metadata_;
  Location outer_location_;
  int64_t begin_ns_;
};

/// One stage of compiling a kernel. Does nothing if there is no subscriber.
class Stage {
 public:
  Stage(const char* stage, std::string kernel, Location location = enclosing_location());

 private:
  std::string kernel_;
  Field stage_;
  std::optional<Span> span_;
};

/// Hides what this thread does while it lives: the driver calls that tracing itself makes.
class Muted {
 public:
  Muted();
  Muted(const Muted&) = delete;
  Muted& operator=(const Muted&) = delete;
  ~Muted();

 private:
  bool outer_;
};

/// A call into a driver that has just returned. `arguments` are as C would show them.
void driver_call(const char* function, const std::string& arguments, int result, int64_t start_ns);

/// Handles and pointers are shown in hexadecimal.
std::string hexadecimal(uint64_t value);

template <class Value>
std::string show_argument(Value value) {
  if constexpr (std::is_pointer_v<Value>) {
    return hexadecimal(reinterpret_cast<uintptr_t>(value));
  } else if constexpr (std::is_enum_v<Value> && sizeof(Value) == sizeof(void*)) {
    return hexadecimal(static_cast<uintptr_t>(value));
  } else {
    return std::to_string(static_cast<int64_t>(value));
  }
}

std::string show_arguments(auto... arguments) {
  std::string text;
  ((text += text.empty() ? "" : ", ", text += show_argument(arguments)), ...);
  return text;
}

/// The clock of every record.
int64_t now_ns();

}  // namespace lanewise::trace
