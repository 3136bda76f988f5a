#include "backends/opencl/addresses.h"

#include <sys/mman.h>

#include <cstdint>
#include <iterator>
#include <mutex>

#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::opencl {

using runtime::MemoryKind;

namespace {

/// A buffer starts this many bytes early, so that its contents are aligned on the device as they are on the host.
size_t lead_of(const std::byte* memory) { return reinterpret_cast<uintptr_t>(memory) % 16; }

}  // namespace

Addresses& Addresses::instance() {
  static auto& addresses = *new Addresses;
  return addresses;
}

Status Addresses::add(Context& context, std::byte* memory, size_t bytes, MemoryKind kind) {
  Status status = CL_SUCCESS;
  Owned<BufferObject> buffer;
  if (kind != MemoryKind::Pinned) {
    const bool on_host = kind != MemoryKind::Device;
    buffer =
        api().create_buffer.unchecked(status, context.handle(), CL_MEM_READ_WRITE | (on_host ? CL_MEM_USE_HOST_PTR : 0),
                                      lead_of(memory) + bytes, on_host ? memory - lead_of(memory) : nullptr);
  }
  const std::scoped_lock lock(mutex_);
  if (status == CL_SUCCESS) allocations_[memory] = {&context, bytes, kind, std::move(buffer)};
  return status;
}

std::byte* Addresses::allocate(Context& context, size_t bytes, MemoryKind kind) {
  const bool is_range = kind == MemoryKind::Device;
  void* const mapped =
      mmap(nullptr, bytes, is_range ? PROT_NONE : PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const auto unmap = [bytes](std::byte* start) { munmap(start, bytes); };
  std::unique_ptr<std::byte, decltype(unmap)> memory(static_cast<std::byte*>(mapped), unmap);
  const Status status = add(context, memory.get(), bytes, kind);
  if (status == CL_INVALID_BUFFER_SIZE) {
    throw DeviceError(cat("out of memory on opencl:", context.device().info.index, ": ", bytes >> 20,
                          " MiB were asked for, and one array may take at most ",
                          context.device().max_buffer_bytes >> 20, " MiB there\nhelp: work on the data in pieces"));
  }
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY)
    return nullptr;
  check(status, api().create_buffer.symbol);
  return memory.release();
}

void Addresses::release(std::byte* memory, size_t bytes) noexcept {
  unpin(memory);
  munmap(memory, bytes);
}

void Addresses::pin(Context& context, std::byte* memory, size_t bytes, MemoryKind kind) {
  check(add(context, memory, bytes, kind), api().create_buffer.symbol);
}

void Addresses::unpin(std::byte* memory) noexcept {
  const std::scoped_lock lock(mutex_);
  allocations_.erase(memory);
}

std::optional<Place> Addresses::find(const void* address) const {
  const auto* byte = static_cast<const std::byte*>(address);
  const std::shared_lock lock(mutex_);
  const auto after = allocations_.upper_bound(byte);
  if (after == allocations_.begin()) return std::nullopt;
  const auto& [start, allocation] = *std::prev(after);
  const auto offset = static_cast<size_t>(byte - start);
  if (offset >= allocation.bytes) return std::nullopt;
  return Place{allocation.context, allocation.buffer.get(), lead_of(start) + offset,
               allocation.kind == MemoryKind::Device ? nullptr : start + offset};
}

Place Addresses::at(const void* address) const {
  const std::optional<Place> place = find(address);
  if (!place || place->buffer == nullptr) throw DeviceError("this address is not in the memory of any OpenCL device");
  return *place;
}

}  // namespace lanewise::opencl
