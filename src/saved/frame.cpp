#include "saved/frame.h"

#include <array>

#include "support/text.h"

namespace lanewise::saved {
namespace {

constexpr size_t kMagicBytes = 8;

template <class Word>
std::string little_endian(Word word) {
  std::string bytes;
  for (size_t i = 0; i < sizeof(Word); ++i) bytes += static_cast<char>(word >> 8 * i);
  return bytes;
}

template <class Word>
Word take(std::string_view& bytes) {
  Word word = 0;
  for (size_t i = 0; i < sizeof(Word); ++i) word |= Word{static_cast<uint8_t>(bytes[i])} << 8 * i;
  bytes.remove_prefix(sizeof(Word));
  return word;
}

}  // namespace

Frame Frame::read(std::string_view bytes) {
  const std::string_view magic = bytes.substr(0, kMagicBytes);
  bytes.remove_prefix(kMagicBytes);
  return {magic, take<uint32_t>(bytes), take<uint32_t>(bytes), take<uint64_t>(bytes)};
}

std::string Frame::around(std::string_view payload, std::string_view magic, uint32_t version) {
  return cat(magic, little_endian(version), little_endian(crc32(payload)), little_endian<uint64_t>(payload.size()),
             payload);
}

uint32_t crc32(std::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table = {};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      table[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) table[byte] = (table[byte] >> 1) ^ (table[byte] % 2 * 0xEDB88320);
    }
    return table;
  }();
  uint32_t sum = UINT32_MAX;
  for (const char byte : bytes) sum = (sum >> 8) ^ kTable[static_cast<uint8_t>(sum ^ byte)];
  return ~sum;
}

}  // namespace lanewise::saved
