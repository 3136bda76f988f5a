#include "saved/file.h"

#include <array>
#include <cstdint>

#include "frontend/python/sycl/launch.h"
#include "ir/walk.h"
#include "lanewise/device.h"
#include "saved/archive.h"
#include "saved/conversion.h"
#include "saved/validation.h"
#include "support/text.h"

namespace lanewise::saved {
namespace {

/// As in PNG, a transfer that takes the file for text changes these.
constexpr std::string_view kMagic = "\x89LWK\r\n\x1A\n";
constexpr uint32_t kVersion = 1;
constexpr size_t kHeaderBytes = 24;

/// zlib's.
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

std::string_view payload_of(std::string_view contents, std::string_view origin) {
  if (contents.empty()) throw Error(cat(origin, " is empty"));
  if (!starts_well(contents)) {
    throw Error(cat(origin, " is not a file of saved kernels\nhelp: write one with lanewise.save_kernels in Python"));
  }
  if (contents.size() < kHeaderBytes) throw Error(cat(origin, " is cut short"));
  contents.remove_prefix(kMagic.size());
  if (const auto written = take<uint32_t>(contents); written != kVersion) {
    throw Error(cat(origin, " has version ", written, " of the format, but lanewise ", version(), " reads version ",
                    kVersion, "\nhelp: upgrade lanewise, or save the kernels again with this release"));
  }
  const auto checksum = take<uint32_t>(contents);
  const auto size = take<uint64_t>(contents);
  if (contents.size() < size) throw Error(cat(origin, " is cut short: ", size - contents.size(), " bytes are missing"));
  if (contents.size() > size)
    throw Error(cat(origin, " is damaged: ", contents.size() - size, " bytes follow its end"));
  if (crc32(contents) != checksum) throw Error(cat(origin, " is damaged: its checksum does not match"));
  return contents;
}

/// Ranges are not stored, nor how the kernel is launched. They follow from the rest, once that is known to be sound.
void complete(ir::Module& module) {
  validate(module);
  frontend::recover_launch(module);
  for (ir::Function& function : module.functions) {
    ir::rewrite_nodes(function.body, [](const ir::Expr& node) { return ir::with_operands(node, node->operands); });
  }
}

std::vector<Entry> read(std::string_view payload) {
  std::vector<Entry> entries;
  for (const v1::Entry& frozen : read_entries(payload)) {
    Entry& entry = entries.emplace_back(thaw(frozen));
    complete(entry.module);
    if (!entry.for_debugger) continue;
    complete(*entry.for_debugger);
    if (entry.for_debugger->argument_types != entry.module.argument_types) {
      throw Invalid("a kernel has other arguments under a debugger");
    }
  }
  return entries;
}

}  // namespace

std::string encode(const std::vector<Entry>& entries) {
  std::string payload;
  try {
    std::vector<v1::Entry> frozen;
    frozen.reserve(entries.size());
    for (const Entry& entry : entries) frozen.push_back(freeze(entry));
    payload = write_entries(frozen);
    read(payload);
  } catch (const Invalid& problem) {
    throw Error(cat("these kernels cannot be saved: ", problem.what()));
  }
  return cat(kMagic, little_endian(kVersion), little_endian(crc32(payload)), little_endian<uint64_t>(payload.size()),
             payload);
}

bool starts_well(std::string_view contents) { return kMagic.starts_with(contents.substr(0, kMagic.size())); }

std::vector<Entry> decode(std::string_view contents, std::string_view origin) {
  try {
    return read(payload_of(contents, origin));
  } catch (const Invalid& problem) {
    throw Error(cat(origin, " is damaged, or is from a later release: ", problem.what()));
  }
}

}  // namespace lanewise::saved
