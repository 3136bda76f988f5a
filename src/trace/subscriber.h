// Receiving trace records.
#pragma once

#include <bitset>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "trace/trace.h"

namespace lanewise::trace {

using Points = std::bitset<kPoints.size()>;

/// An empty stream or type stands for all.
Points points_of(std::string_view stream, std::string_view type = {});
Points points_of(std::initializer_list<Point> points);
/// 0 if there is no such stream.
uint32_t stream_version(std::string_view stream);

class Subscriber {
 public:
  virtual ~Subscriber() = default;

  /// For messages.
  virtual std::string name() const = 0;
  /// Called from any thread, also at once, but never for what it causes itself. If it throws it gets no more records.
  virtual void receive(Point point, const Record& record) = 0;
  /// Called once, when no other thread is in `receive` or will be.
  virtual void finish() {}

  /// What the user is told, once, when it has failed.
  std::string failure(std::string_view reason) const;
};

/// The child of a fork starts with none: there, closing its parent's does nothing.
class Subscription {
 public:
  /// Throws `Error` if 64 are open.
  Subscription(std::shared_ptr<Subscriber> subscriber, Points points);
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;
  ~Subscription() { close(); }

  /// Waits for other threads to leave the subscriber, then finishes it. False if this finished one that had failed.
  bool close() noexcept;

 private:
  size_t slot_ = 0;
  std::atomic<uint64_t> number_ = 0;
};

/// Gives the subscribers a record that another process has made. `point` sets its stream and type.
void deliver(Point point, Record record) noexcept;

/// Starts the libraries in LANEWISE_SUBSCRIBERS, the first time that it is called. They finish at exit.
void load_libraries();

}  // namespace lanewise::trace
