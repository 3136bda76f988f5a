#include "saved/file.h"

#include <cstdint>

#include "lanewise/device.h"
#include "saved/archive.h"
#include "saved/conversion.h"
#include "saved/frame.h"
#include "saved/validation.h"
#include "support/text.h"

namespace lanewise::saved {
namespace {

/// As in PNG, a transfer that takes the file for text changes these.
constexpr std::string_view kMagic = "\x89LWK\r\n\x1A\n";
constexpr uint32_t kVersion = 1;

std::string_view payload_of(std::string_view contents, std::string_view origin) {
  if (contents.empty()) throw Error(cat(origin, " is empty"));
  if (!starts_well(contents)) {
    throw Error(cat(origin, " is not a file of saved kernels\nhelp: write one with lanewise.save_kernels in Python"));
  }
  if (contents.size() < Frame::kBytes) throw Error(cat(origin, " is cut short"));
  const auto [magic, written, checksum, size] = Frame::read(contents);
  contents.remove_prefix(Frame::kBytes);
  if (written != kVersion) {
    throw Error(cat(origin, " has version ", written, " of the format, but lanewise ", version(), " reads version ",
                    kVersion, "\nhelp: upgrade lanewise, or save the kernels again with this release"));
  }
  if (contents.size() < size) throw Error(cat(origin, " is cut short: ", size - contents.size(), " bytes are missing"));
  if (contents.size() > size)
    throw Error(cat(origin, " is damaged: ", contents.size() - size, " bytes follow its end"));
  if (crc32(contents) != checksum) throw Error(cat(origin, " is damaged: its checksum does not match"));
  return contents;
}

std::vector<Entry> read(std::string_view payload) {
  std::vector<Entry> entries;
  for (const v1::Entry& frozen : from_bytes<std::vector<v1::Entry>>(payload)) {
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
    payload = to_bytes(frozen);
    read(payload);
  } catch (const Invalid& problem) {
    throw Error(cat("these kernels cannot be saved: ", problem.what()));
  }
  return Frame::around(payload, kMagic, kVersion);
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
