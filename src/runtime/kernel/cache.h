// Compiled kernels on disk.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lanewise::runtime {

/// A folder that processes share without locks. Each entry holds its whole key and a checksum, so no accident to a
/// file can serve the wrong code. Whatever goes wrong on disk is only a miss.
class DiskCache {
 public:
  static constexpr uint64_t kDefaultBytes = uint64_t{512} << 20;

  explicit DiskCache(std::string folder, uint64_t max_bytes = kDefaultBytes)
      : folder_(std::move(folder)), max_bytes_(max_bytes) {}
  /// The one that LANEWISE_CACHE_DIR and LANEWISE_CACHE_MB ask for, if any.
  static std::optional<DiskCache> from_environment();

  std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view code) const;

 private:
  std::string path_for(std::string_view key) const;
  void evict() const;

  std::string folder_;
  uint64_t max_bytes_;
};

/// Differs between any two builds of this library. Empty if the linker left none.
const std::string& build_id();

struct CacheStatistics {
  uint64_t hits, misses;
};

/// Of this process.
CacheStatistics cache_statistics();

}  // namespace lanewise::runtime
