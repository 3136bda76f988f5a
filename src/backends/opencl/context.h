// One device's OpenCL context, which is made at its first use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "backends/opencl/api.h"
#include "backends/opencl/device_info.h"

namespace lanewise::opencl {

class Context {
 public:
  explicit Context(Description device) : device_(std::move(device)) {}

  const Description& device() const { return device_; }
  ContextObject* handle();

  Owned<QueueObject> create_queue();
  Owned<BufferObject> create_buffer(std::string_view contents);

  struct Built {
    Owned<ProgramObject> program;  ///< Null if the compiler refused,
    std::string log;               ///< for this reason.
  };
  Built build(const std::string& source, const std::string& options);
  /// For code that is known to be valid.
  Owned<ProgramObject> build_or_fail(const std::string& source, const std::string& options);
  /// Null if the driver does not take the binary.
  Owned<ProgramObject> load(const std::string& binary, const std::string& options);

  /// Copies at once, beside all streams.
  void read(BufferObject* buffer, size_t offset, size_t bytes, void* target);

  /// Turns the time at which a command ended into one on the clock of `runtime::now_ns`. The device's clock said
  /// `queued` at some time from `earliest` to `latest` on that.
  int64_t host_time(int64_t ended, int64_t queued, int64_t earliest, int64_t latest);

 private:
  const Description device_;
  std::once_flag started_;
  Owned<ContextObject> handle_;
  Owned<QueueObject> side_queue_;

  std::mutex clock_mutex_;
  std::optional<int64_t> clock_offset_;
};

}  // namespace lanewise::opencl
