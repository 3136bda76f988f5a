// Memory for the time of one launch. Fresh pages cost more than the screen itself, so it is kept for the next.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

namespace lanewise::checker {

class Slabs {
 public:
  static constexpr size_t kBytes = size_t{2} << 20;

  /// Any thread may call it.
  std::byte* take();
  /// All that were taken may be taken again.
  void recycle() { taken_ = 0; }
  /// Gives those that are not taken back to the system.
  void release() { slabs_.resize(taken_); }

 private:
  struct Unmap {
    void operator()(std::byte* slab) const;
  };
  std::mutex mutex_;
  std::vector<std::unique_ptr<std::byte, Unmap>> slabs_;
  size_t taken_ = 0;
};

/// One worker's share.
class Arena {
 public:
  explicit Arena(Slabs& slabs) : slabs_(slabs) {}

  /// `bytes` is a multiple of 8, and far less than a slab.
  std::byte* allocate(size_t bytes) {
    if (left_ < bytes) {
      next_ = slabs_.take();
      left_ = Slabs::kBytes;
    }
    left_ -= bytes;
    next_ += bytes;
    return next_ - bytes;
  }

 private:
  Slabs& slabs_;
  std::byte* next_ = nullptr;
  size_t left_ = 0;
};

}  // namespace lanewise::checker
