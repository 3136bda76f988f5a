#include "cudart/memory/allocations.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <unordered_map>

#include "cudart/device.h"
#include "cudart/graphs/capture.h"
#include "cudart/memory/host_ranges.h"
#include "cudart/watcher.h"
#include "ir/addresses.h"
#include "lanewise/error.h"
#include "runtime/memory/pointers.h"
#include "support/allocations.h"

namespace lanewise::cudart {
namespace {

using Kind = Reachable::Kind;
using runtime::MemoryKind;

/// From this size on, memory comes from the system in fresh pages.
constexpr size_t kFreshPagesBytes = size_t{2} << 20;
constexpr size_t kPitchAlignment = 512;
constexpr size_t kWidestMargin = size_t{64} << 10;

struct Held {
  std::shared_ptr<Reachable> allocation;
  std::shared_ptr<void> account;
};

struct Holdings {
  std::mutex mutex;
  std::unordered_map<const void*, Held> by_start;
};

Holdings& holdings() {
  static auto& instance = *new Holdings;
  return instance;
}

/// The function that frees it.
std::string_view releaser_of(Kind kind) {
  return kind == Kind::Pinned ? "cudaFreeHost" : kind == Kind::Registered ? "cudaHostUnregister" : "cudaFree";
}

[[noreturn]] void refuse_release(const void* pointer, Kind expected) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  std::string reason = cat("the pointer ", runtime::explain_pointer(address));
  if (const std::shared_ptr<Reachable> found = Reachable::holding(address)) {
    const bool is_fixed = found->kind == Kind::Variable || found->kind == Kind::Internal;
    reason = is_fixed ? cat("the pointer is in ", runtime::describe(*found), ", which cannot be freed")
             : found->address() != address
                 ? cat("the pointer is ", address - found->address(), " bytes inside ", runtime::describe(*found),
                       ", not at its start")
                 : cat("the pointer is to ", runtime::describe(*found), ", which needs ", releaser_of(found->kind));
  }
  throw Failure{expected == Kind::Registered ? cudaErrorHostMemoryNotRegistered : cudaErrorInvalidValue,
                Mistake::InvalidPointer, reason,
                cat("give ", releaser_of(expected), " each pointer once, just as the CUDA runtime gave it")};
}

std::shared_ptr<Reachable> take_as(const void* pointer, Kind expected) {
  std::unique_lock lock(holdings().mutex);
  const auto found = holdings().by_start.find(pointer);
  if (found == holdings().by_start.end() || releaser_of(found->second.allocation->kind) != releaser_of(expected)) {
    lock.unlock();
    refuse_release(pointer, expected);
  }
  const Held held = std::move(holdings().by_start.extract(found).mapped());
  lock.unlock();
  held.allocation->is_freed = true;
  if (Watcher* listening = watcher()) listening->on_free(*held.allocation);
  return held.allocation;
}

void release(const void* pointer, Kind expected) {
  if (pointer == nullptr) return void(device());
  refuse_in_strict_capture();
  const std::shared_ptr<Reachable> kept_for_queued_work = take_as(pointer, expected);
  synchronize_device();
}

void allocate_for_program(void** pointer, size_t bytes, Kind kind) {
  given(pointer) = nullptr;
  refuse_in_strict_capture();
  if (bytes == 0) return;
  std::shared_ptr<Reachable> allocation = allocate(bytes, kind);
  *pointer = allocation->data;
  hand_out(std::move(allocation));
}

size_t allocate_pitched(void** pointer, cudaExtent extent) {
  size_t pitch = 0, bytes = 0;
  if (__builtin_add_overflow(extent.width, -extent.width % kPitchAlignment, &pitch) ||
      __builtin_mul_overflow(pitch, extent.height, &bytes) || __builtin_mul_overflow(bytes, extent.depth, &bytes)) {
    decline(cudaErrorMemoryAllocation);
  }
  allocate_for_program(pointer, bytes, Kind::Device);
  return pitch;
}

bool is_managed(const Reachable& allocation) { return allocation.memory->kind() == MemoryKind::Managed; }

void require_managed(const void* pointer, size_t bytes) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const std::shared_ptr<Reachable> found = Reachable::holding(address);
  require(found && is_managed(*found) && found->holds(address, bytes), "the range is not in managed memory");
}

}  // namespace

std::shared_ptr<Reachable> allocate(size_t bytes, Kind kind, std::string name) {
  runtime::DeviceState& cpu = device();
  if (bytes >= static_cast<size_t>(ir::kAllMemoryBytes)) decline(cudaErrorMemoryAllocation);
  const MemoryKind memory_kind = kind == Kind::Managed  ? MemoryKind::Managed
                                 : kind == Kind::Pinned ? MemoryKind::Mapped
                                                        : MemoryKind::Device;
  // An access that overshoots through a loaded pointer must not land in the next allocation, where the checker would
  // find nothing wrong with it.
  const size_t margin = watcher() != nullptr ? std::clamp(bytes / 2, runtime::kAlignment, kWidestMargin) : 0;
  std::shared_ptr<runtime::Memory> memory;
  try {
    memory = runtime::Memory::allocate(cpu, bytes + margin, memory_kind, nullptr);
  } catch (const DeviceError&) {
    decline(cudaErrorMemoryAllocation);
  }
  // A GPU's memory never holds what the host's heap did.
  if (bytes < kFreshPagesBytes) std::memset(memory->data(), 0, bytes);
  return Reachable::create(std::move(memory), bytes, kind, std::move(name));
}

void hand_out(std::shared_ptr<Reachable> allocation, std::shared_ptr<void> account) {
  allocation->is_freed = false;
  const std::lock_guard lock(holdings().mutex);
  const void* start = allocation->data;
  holdings().by_start[start] = {std::move(allocation), std::move(account)};
}

std::shared_ptr<Reachable> take_back(const void* pointer) { return take_as(pointer, Kind::Device); }

std::vector<std::shared_ptr<Reachable>> live_allocations() {
  std::vector<std::shared_ptr<Reachable>> all;
  const std::lock_guard lock(holdings().mutex);
  for (const auto& [start, held] : holdings().by_start) all.push_back(held.allocation);
  return all;
}

void reset_allocations() {
  for (const std::shared_ptr<Reachable>& allocation : live_allocations()) take_as(allocation->data, allocation->kind);
}

extern "C" {

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return api([&] { allocate_for_program(pointer, bytes, Kind::Device); });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t row_bytes, size_t rows) {
  return api([&] { given(pitch) = allocate_pitched(pointer, {row_bytes, rows, 1}); });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  return api([&] {
    given(pointer) = {nullptr, 0, extent.width, extent.height};
    pointer->pitch = allocate_pitched(&pointer->ptr, extent);
  });
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return api([&] {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost, "the flags ", flags, " mean nothing");
    allocate_for_program(pointer, bytes, Kind::Managed);
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return api([&] { allocate_for_program(pointer, bytes, Kind::Pinned); });
}
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned /*flags*/) { return cudaMallocHost(pointer, bytes); }

cudaError_t cudaFree(void* pointer) {
  return api([&] { release(pointer, Kind::Device); });
}
cudaError_t cudaFreeHost(void* pointer) {
  return api([&] { release(pointer, Kind::Pinned); });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned /*flags*/) {
  return api([&] {
    require(bytes > 0 && host_can_write(pointer, bytes), "the range is empty, or is not the host's to write");
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    const std::optional<allocations::Allocation> nearest = allocations::nearest(address + bytes / 2);
    const bool overlaps = nearest && nearest->address < address + bytes && address < nearest->address + nearest->bytes;
    if (overlaps || allocations::holding(address)) decline(cudaErrorHostMemoryAlreadyRegistered);
    hand_out(Reachable::create(
        runtime::Memory::pin(device(), static_cast<std::byte*>(pointer), bytes, MemoryKind::Mapped, nullptr), bytes,
        Kind::Registered));
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return api([&] { release(&given(static_cast<char*>(pointer)), Kind::Registered); });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned /*flags*/) {
  return api([&] {
    const std::shared_ptr<Reachable> found = Reachable::holding(reinterpret_cast<uintptr_t>(on_host));
    require(found && found->memory->kind() != MemoryKind::Device, "the memory is not pinned");
    given(on_device) = on_host;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return api([&] {
    void* pointer = const_cast<void*>(address);
    const std::shared_ptr<Reachable> found = Reachable::holding(reinterpret_cast<uintptr_t>(pointer));
    if (!found) {
      given(attributes) = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, pointer};
    } else if (found->memory->kind() == MemoryKind::Device) {
      given(attributes) = {cudaMemoryTypeDevice, 0, pointer, nullptr};
    } else {
      given(attributes) = {is_managed(*found) ? cudaMemoryTypeManaged : cudaMemoryTypeHost, 0, pointer, pointer};
    }
  });
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return api([&] {
    const MemoryInfo memory = Device(device()).memory();
    if (free_bytes != nullptr) *free_bytes = memory.free;
    if (total_bytes != nullptr) *total_bytes = memory.total;
  });
}

// Managed memory has nowhere to move, so these three only test their arguments.

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, int ordinal, cudaStream_t stream) {
  return api([&] {
    if (ordinal != cudaCpuDeviceId) check_ordinal(ordinal);
    find_stream(stream);
    require_managed(pointer, bytes);
  });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise /*advice*/, int /*device*/) {
  return api([&] { require_managed(pointer, bytes); });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t bytes, unsigned /*flags*/) {
  return api([&] {
    find_stream(stream);
    require_managed(pointer, bytes);
  });
}

}  // extern "C"
}  // namespace lanewise::cudart
