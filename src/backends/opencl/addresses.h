// The runtime names memory by address, and OpenCL by buffer. So each buffer is given a range of the process's addresses
// that nothing else may have, and at which nothing can be read.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <shared_mutex>

#include "backends/opencl/context.h"
#include "runtime/backend.h"

namespace lanewise::opencl {

/// A byte of some allocation.
struct Place {
  Context* context = nullptr;
  BufferObject* buffer = nullptr;  ///< Null for memory that is only pinned.
  size_t offset = 0;
  /// For mapped and managed memory, its address. The host's bytes count: commands bring the buffer up to date before
  /// they use it, and the host after they have written.
  std::byte* on_host = nullptr;
};

/// Of all devices.
class Addresses {
 public:
  /// Never destroyed, since other threads may launch while the process exits.
  static Addresses& instance();

  /// As the functions of `runtime::Driver`.
  std::byte* allocate(Context& context, size_t bytes, runtime::MemoryKind kind);
  void release(std::byte* memory, size_t bytes) noexcept;
  void pin(Context& context, std::byte* memory, size_t bytes, runtime::MemoryKind kind);
  void unpin(std::byte* memory) noexcept;

  std::optional<Place> find(const void* address) const;
  /// For an address that must be in a buffer.
  Place at(const void* address) const;

 private:
  struct Allocation {
    Context* context;
    size_t bytes;
    runtime::MemoryKind kind;
    Owned<BufferObject> buffer;
  };

  Status add(Context& context, std::byte* memory, size_t bytes, runtime::MemoryKind kind);

  mutable std::shared_mutex mutex_;
  std::map<std::byte*, Allocation, std::less<>> allocations_;
};

}  // namespace lanewise::opencl
