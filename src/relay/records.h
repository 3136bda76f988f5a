// The trace of a CUDA C++ program, on its way to the subscribers of the command that started it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "trace/tools.h"

namespace lanewise::relay {

/// Writes every record, some at a time.
std::unique_ptr<trace::Subscription> write_records(const trace::Destination& destination);

/// Gives the records of one process to the subscribers of this one.
class RecordReader {
 public:
  /// The instances and queues of each process get numbers of their own. `process` counts from 0.
  explicit RecordReader(uint64_t process) : process_(process) {}

  /// The next bytes of the file, which may end within a record.
  void feed(std::string_view bytes);

 private:
  void replay(std::string_view bytes) const;

  uint64_t process_;
  std::string unread_;
  bool has_heading_ = false;
};

}  // namespace lanewise::relay
