// Allocations in the order of a stream. The runtime's one pool serves them all, and a `Pool` here only keeps accounts.
#include <array>
#include <atomic>
#include <mutex>

#include "cudart/device.h"
#include "cudart/graphs/capture.h"
#include "cudart/handles.h"
#include "cudart/memory/allocations.h"

namespace lanewise::cudart {
namespace {

/// Freed memory can be used again once its stream has come that far. The host waits rather than let more pile up.
constexpr size_t kMostBytesAwaitingWork = size_t{256} << 20;

struct Pool {
  std::mutex mutex;
  uint64_t used_bytes = 0, most_used_bytes = 0, release_threshold = 0;
  std::array<int, 3> reuse_policies = {1, 1, 1};
};

auto& pool_handles() {
  static auto& handles = Handles<cudaMemPool_t, Pool>::create("pool", cudaErrorInvalidValue);
  return handles;
}

cudaMemPool_t default_pool() {
  static const cudaMemPool_t pool = pool_handles().add(std::make_shared<Pool>());
  return pool;
}

std::atomic<cudaMemPool_t> chosen_pool = nullptr;

cudaMemPool_t current_pool() {
  const cudaMemPool_t chosen = chosen_pool;
  return chosen != nullptr ? chosen : default_pool();
}

const std::shared_ptr<Pool>& pool_of_graphs() {
  static const auto& pool = *new auto(std::make_shared<Pool>());
  return pool;
}

/// Counts `bytes` as used while the result lives.
std::shared_ptr<void> charge(const std::shared_ptr<Pool>& pool, size_t bytes) {
  const std::lock_guard lock(pool->mutex);
  pool->used_bytes += bytes;
  pool->most_used_bytes = std::max(pool->most_used_bytes, pool->used_bytes);
  return {nullptr, [pool, bytes](void*) {
            const std::lock_guard lock(pool->mutex);
            pool->used_bytes -= bytes;
          }};
}

bool is_reuse_policy(cudaMemPoolAttr which) {
  return which >= cudaMemPoolReuseFollowEventDependencies && which <= cudaMemPoolReuseAllowInternalDependencies;
}

uint64_t& size_in(Pool& pool, cudaMemPoolAttr which) {
  switch (which) {
    case cudaMemPoolAttrReleaseThreshold: return pool.release_threshold;
    case cudaMemPoolAttrReservedMemCurrent:
    case cudaMemPoolAttrUsedMemCurrent: return pool.used_bytes;
    case cudaMemPoolAttrReservedMemHigh:
    case cudaMemPoolAttrUsedMemHigh: return pool.most_used_bytes;
    default: fail(cudaErrorInvalidValue, "pools have no such attribute");
  }
}

}  // namespace

void run(const AllocateWork& work, runtime::QueueState& /*queue*/) {
  hand_out(work.allocation, charge(pool_of_graphs(), work.allocation->bytes));
}

void run(const FreeWork& work, runtime::QueueState& queue) {
  static std::atomic<size_t> awaiting_bytes = 0;
  std::shared_ptr<Reachable> allocation = take_back(work.pointer);
  const size_t bytes = allocation->bytes;
  const runtime::Ticket ticket = queue.enqueue({}, [](runtime::Stream& /*stream*/) {});
  queue.retain(ticket, std::move(allocation), bytes);
  if ((awaiting_bytes += bytes) < kMostBytesAwaitingWork) return;
  awaiting_bytes = 0;
  queue.drain();
  queue.retire(ticket);
}

extern "C" {

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool_handle, cudaStream_t handle) {
  return api([&] {
    given(pointer) = nullptr;
    const std::shared_ptr<Pool> pool = pool_handles()[pool_handle];
    const std::shared_ptr<Stream> stream = stream_at(handle);
    if (bytes == 0) return;
    std::shared_ptr<Reachable> allocation = allocate(bytes, Reachable::Kind::Device);
    *pointer = allocation->data;
    if (stream->is_captured) return capture(*stream, AllocateWork{std::move(allocation)});
    hand_out(std::move(allocation), charge(pool, bytes));
  });
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return cudaMallocFromPoolAsync(pointer, bytes, current_pool(), stream);
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return api([&] {
    if (pointer != nullptr) submit(*stream_at(stream), FreeWork{pointer});
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int ordinal) {
  return api([&] {
    check_ordinal(ordinal);
    given(pool) = default_pool();
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int ordinal) {
  return api([&] {
    check_ordinal(ordinal);
    given(pool) = current_pool();
  });
}

cudaError_t cudaDeviceSetMemPool(int ordinal, cudaMemPool_t pool) {
  return api([&] {
    check_ordinal(ordinal);
    pool_handles()[pool];
    chosen_pool = pool;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return api([&] {
    const bool is_plain = given(properties).location.type == cudaMemLocationTypeDevice &&
                          properties->handleTypes == cudaMemHandleTypeNone;
    if (!is_plain) decline(cudaErrorNotSupported);
    check_ordinal(properties->location.id);
    given(pool) = pool_handles().add(std::make_shared<Pool>());
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return api([&] {
    require(pool != default_pool(), "the default pool cannot be destroyed");
    pool_handles().take(pool);
    chosen_pool.compare_exchange_strong(pool, nullptr);
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr which, void* value) {
  return api([&] {
    const std::shared_ptr<Pool> pool = pool_handles()[handle];
    const std::lock_guard lock(pool->mutex);
    if (is_reuse_policy(which)) return void(pool->reuse_policies[which - 1] = given(static_cast<int*>(value)));
    uint64_t& size = size_in(*pool, which);
    require(&size != &pool->used_bytes, "this attribute can only be read");
    size = given(static_cast<uint64_t*>(value));
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr which, void* value) {
  return api([&] {
    const std::shared_ptr<Pool> pool = pool_handles()[handle];
    const std::lock_guard lock(pool->mutex);
    if (is_reuse_policy(which)) return void(given(static_cast<int*>(value)) = pool->reuse_policies[which - 1]);
    given(static_cast<uint64_t*>(value)) = size_in(*pool, which);
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept_bytes) {
  return api([&] {
    pool_handles()[pool];
    device().pool().trim(kept_bytes);
  });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int ordinal, cudaGraphMemAttributeType which, void* value) {
  return api([&] {
    check_ordinal(ordinal);
    Pool& pool = *pool_of_graphs();
    const std::lock_guard lock(pool.mutex);
    const bool is_high = which == cudaGraphMemAttrUsedMemHigh || which == cudaGraphMemAttrReservedMemHigh;
    given(static_cast<uint64_t*>(value)) = is_high ? pool.most_used_bytes : pool.used_bytes;
  });
}

cudaError_t cudaDeviceGraphMemTrim(int ordinal) {
  return api([&] {
    check_ordinal(ordinal);
    device().pool().trim();
  });
}

}  // extern "C"
}  // namespace lanewise::cudart
