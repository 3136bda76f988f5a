// The file that a tool writes.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "lanewise/error.h"
#include "support/text.h"
#include "trace/tools.h"

namespace lanewise::trace {

/// It has no buffer, so the child of a fork has nothing to write twice. Failures throw `Error`.
class OutputFile {
 public:
  explicit OutputFile(const Destination& destination)
      : name_(destination.name), descriptor_(fcntl(destination.descriptor, F_DUPFD_CLOEXEC, 0)) {
    if (descriptor_ < 0) fail();
  }
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  const std::string& name() const { return name_; }

  void write(std::string_view text) const {
    while (!text.empty()) {
      const ssize_t written = ::write(descriptor_, text.data(), text.size());
      if (written < 0 && errno != EINTR) fail();
      if (written > 0) text.remove_prefix(written);
    }
  }
  /// Has the next write replace the last `bytes`.
  void step_back(size_t bytes) const { lseek(descriptor_, -static_cast<off_t>(bytes), SEEK_CUR); }
  void close() {
    if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail();
  }

 private:
  [[noreturn]] void fail() const {
    throw Error(cat("cannot write ", name_, ": ", std::generic_category().message(errno)));
  }

  std::string name_;
  int descriptor_;
};

}  // namespace lanewise::trace
