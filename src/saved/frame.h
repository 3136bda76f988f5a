// What stands around stored data: eight bytes of magic; then the version, the payload's CRC-32 and its size,
// little-endian in 4, 4 and 8 bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace lanewise::saved {

struct Frame {
  static constexpr size_t kBytes = 24;

  /// `bytes` has at least `kBytes`.
  static Frame read(std::string_view bytes);
  static std::string around(std::string_view payload, std::string_view magic, uint32_t version);

  std::string_view magic;
  uint32_t version, checksum;
  uint64_t payload_bytes;
};

/// zlib's.
uint32_t crc32(std::string_view bytes);

}  // namespace lanewise::saved
