#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>

namespace lanewise::cpu {

/// What each byte held before it was first written. It never touches a neighbour, which may be another thread's.
class Journal {
 public:
  /// Keeps `old` as the first contents of the `size` bytes at `address`, unless it has earlier ones.
  void save(std::byte* address, const std::byte* old, size_t size);
  /// Puts the first contents back, and keeps them.
  void restore() const;
  void clear();
  uint64_t bytes() const { return pages_.size() * sizeof(Page); }

 private:
  static constexpr size_t kPageBytes = 4096;
  struct Page {
    uint64_t is_saved[kPageBytes / 64] = {};
    std::byte contents[kPageBytes];
  };

  std::unordered_map<std::byte*, std::unique_ptr<Page>> pages_;
  std::byte* latest_start_ = nullptr;
  Page* latest_ = nullptr;
};

}  // namespace lanewise::cpu
