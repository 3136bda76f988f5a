// Memory that the kernels of CUDA C++ reach by its address.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "runtime/memory/memory.h"

namespace lanewise {
struct Origin;
}

namespace lanewise::runtime {

/// It is in the table of `support/allocations.h`, as the owner of its entry, while it lives.
class Reachable : public std::enable_shared_from_this<Reachable> {
  struct Key {};

 public:
  /// What made it: `cudaMalloc`, `cudaMallocManaged`, `cudaMallocHost`, `cudaHostRegister`, a declaration, or lanewise.
  enum class Kind : uint8_t { Device, Managed, Pinned, Registered, Variable, Internal };

  /// The first `bytes` of `memory`, which are at least one. `name` is a variable's.
  static std::shared_ptr<Reachable> create(std::shared_ptr<Memory> memory, size_t bytes, Kind kind,
                                           std::string name = {});
  /// New memory of `device`, which starts with `contents` and goes on with zeros. The checker counts it as written.
  static std::shared_ptr<Reachable> holding_copy(DeviceState& device, std::string_view contents, size_t bytes,
                                                 Kind kind, std::string name = {}, size_t alignment = 1);

  /// These three find nothing that `is_freed`.
  static std::shared_ptr<Reachable> holding(uint64_t address);
  /// Also for a pointer just outside its array: one past the end, or one that indices from 1 are added to.
  static std::shared_ptr<Reachable> near(uint64_t address);
  static std::vector<std::shared_ptr<Reachable>> all();

  Reachable(Key key, std::shared_ptr<Memory> memory, std::byte* data, size_t bytes, Kind kind, std::string name);
  Reachable(const Reachable&) = delete;
  Reachable& operator=(const Reachable&) = delete;
  ~Reachable();

  uint64_t address() const { return reinterpret_cast<uintptr_t>(data); }
  /// Whether all of these bytes are in it.
  bool holds(uint64_t first, uint64_t count) const {
    return first - address() <= bytes && count <= address() + bytes - first;
  }

  const std::shared_ptr<Memory> memory;
  std::byte* const data;
  const size_t bytes;
  const Kind kind;
  const std::string name;
  const Origin* const origin;  ///< The line that made it, if that is known.
  /// The program has given it up, and it lasts only for work that was queued before.
  std::atomic<bool> is_freed = false;

 private:
  static std::shared_ptr<Reachable> enter(std::shared_ptr<Reachable> made);
};

}  // namespace lanewise::runtime
