// The objects behind a program's streams, events, graphs and so on.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "cudart/api.h"
#include "runtime/spin_lock.h"

namespace lanewise::cudart {

inline uintptr_t next_handle() {
  static std::atomic<uintptr_t> next = uintptr_t{1} << 60;
  return next += 16;
}

/// A handle is a number that is never used again, so a stale or made-up one is an error and not a crash.
template <class Handle, class Object>
class Handles {
 public:
  /// `noun` is for messages. A table is never destroyed, as programs use the runtime in their static destructors.
  static Handles& create(const char* noun, cudaError_t code = cudaErrorInvalidResourceHandle) {
    return *new Handles(noun, code);
  }

  Handle add(std::shared_ptr<Object> object) {
    const auto handle = reinterpret_cast<Handle>(next_handle());
    const std::lock_guard lock(lock_);
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  /// Null if there is none.
  std::shared_ptr<Object> find(Handle handle) {
    const std::lock_guard lock(lock_);
    const auto found = objects_.find(handle);
    return found != objects_.end() ? found->second : nullptr;
  }

  std::shared_ptr<Object> operator[](Handle handle) {
    std::shared_ptr<Object> object = find(handle);
    if (!object) fail(code_, "the ", noun_, " was never created, or has been destroyed");
    return object;
  }

  std::shared_ptr<Object> take(Handle handle) {
    std::shared_ptr<Object> object = (*this)[handle];
    const std::lock_guard lock(lock_);
    objects_.erase(handle);
    return object;
  }

  void clear() {
    decltype(objects_) dropped;
    const std::lock_guard lock(lock_);
    objects_.swap(dropped);
  }

 private:
  Handles(const char* noun, cudaError_t code) : noun_(noun), code_(code) {}

  const char* noun_;
  cudaError_t code_;
  runtime::SpinLock lock_;
  std::unordered_map<Handle, std::shared_ptr<Object>> objects_;
};

}  // namespace lanewise::cudart
