// The devices that run kernels.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lanewise {

class Queue;
namespace runtime {
class DeviceState;
}

struct DeviceInfo {
  std::string backend;  ///< "cpu", "cuda" or "opencl".
  std::string type;     ///< "cpu", "gpu" or "accelerator".
  int index = 0;        ///< Among the devices of its back end.
  std::string name;
  std::string uuid = {};
  int compute_major = 9, compute_minor = 0;
  int multiprocessors = 1;
  int64_t memory_bytes = 0;
  int64_t max_shared_bytes = 0;  ///< For one block of a kernel that opts in.
  /// Under the CUDA driver's names, such as "MAX_THREADS_PER_BLOCK" and "CLOCK_RATE".
  std::vector<std::pair<std::string, int64_t>> attributes = {};
};

struct MemoryInfo {
  int64_t free = 0, total = 0;
};

/// A cheap handle. Devices last as long as the process.
class Device {
 public:
  /// This thread's default device: the innermost `DeviceScope`, else the one selected, else LANEWISE_DEVICE, else the
  /// first CUDA device, else the CPU.
  Device();
  /// The first device that matches `backend:type:number`. Each part is optional, and commas separate alternatives.
  /// Throws `DeviceError`, with the reason, if there is none.
  explicit Device(std::string_view filter);

  const DeviceInfo& info() const;
  /// A filter that names this device, such as "cpu" or "cuda:1".
  std::string filter() const;
  MemoryInfo memory() const;

  /// CUDA's legacy stream, on every back end.
  Queue default_queue() const;
  /// Waits for all of the device's queues, then throws the first error that their work met.
  void synchronize() const;
  /// Gives pooled memory that no array uses back to the system.
  void trim() const;
  /// Makes this the calling thread's default device, until the innermost `DeviceScope` ends.
  void select() const;

  bool operator==(const Device&) const = default;

  // For lanewise itself.
  explicit Device(runtime::DeviceState& state) : state_(&state) {}
  runtime::DeviceState& state() const { return *state_; }

 private:
  runtime::DeviceState* state_;
};

/// Of the library, such as "1.2.0".
std::string_view version();

std::vector<Device> devices();

struct MissingBackend {
  std::string name, reason;
};

/// The back ends that have no device here.
std::vector<MissingBackend> missing_backends();

/// Sets the calling thread's default device while it lives.
class DeviceScope {
 public:
  explicit DeviceScope(Device device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  runtime::DeviceState* outer_;
};

}  // namespace lanewise
