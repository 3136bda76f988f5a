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

namespace lanewise::trace {

/// It has no buffer, so the child of a fork has nothing to write twice. Failures throw `Error`.
class OutputFile {
 public:
  explicit OutputFile(std::string path)
      : path_(std::move(path)), descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) fail();
  }
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() { close(); }

  const std::string& path() const { return path_; }
  bool can_seek() const { return lseek(descriptor_, 0, SEEK_CUR) >= 0; }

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
    if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
  }

 private:
  [[noreturn]] void fail() const {
    throw Error(cat("cannot write ", path_, ": ", std::generic_category().message(errno)));
  }

  std::string path_;
  int descriptor_;
};

}  // namespace lanewise::trace
