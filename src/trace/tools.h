// The subscribers that come with lanewise. They know only what records tell them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "trace/subscriber.h"

namespace lanewise::trace {

/// An open file. The tool writes through a descriptor of its own.
struct Destination {
  int descriptor;
  std::string name;  ///< For messages.
  bool is_stream;    ///< What has been written cannot be taken back.
};

/// Writes Trace Event JSON as records come. What is on disk is always a whole document.
std::unique_ptr<Subscription> record_timeline(const Destination& destination, bool with_driver_calls);
/// Writes the nodes and edges for Graphviz when it is closed.
std::unique_ptr<Subscription> record_graph(const Destination& destination);

/// One line for a log.
std::string to_string(const Record& record);
/// "train.py:12", without the folders. Empty if the record has no location.
std::string source_of(const Record& record);

struct Tally {
  int64_t count = 0, amount = 0;

  void add(int64_t more) {
    ++count;
    amount += more;
  }
};

struct Totals {
  using Table = std::map<std::string, Tally>;

  Table kernels;    ///< Nanoseconds on the device, by name.
  Table compiling;  ///< Nanoseconds, by outermost stage.
  Table waits;      ///< Nanoseconds, by line.
  Table copies;     ///< Bytes, by direction.
  Table hidden;     ///< Bytes that were copied because a launch was given host arrays, by line.
  Table avoided;    ///< The same for bytes that were not, since the device shares the host's memory.
  Table unfreed;    ///< Bytes, by the line that allocated them.
  int64_t cache_hits = 0;
};

class Summary final : public Subscriber {
 public:
  static Points points();
  Totals totals() const;

  std::string name() const override { return "that keeps the summary"; }
  void receive(Point point, const Record& record) override;

 private:
  void add_task(const Record& record);
  int64_t take_duration(const Record& end);

  mutable std::mutex mutex_;
  Totals totals_;
  std::unordered_map<uint64_t, int64_t> begin_ns_;  ///< By instance.
  std::unordered_map<int32_t, int> open_stages_;    ///< By thread.
};

}  // namespace lanewise::trace
