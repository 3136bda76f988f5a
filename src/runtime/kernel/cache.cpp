#include "runtime/kernel/cache.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <vector>

#include "support/packing.h"
#include "support/settings.h"
#include "support/text.h"

namespace lanewise::runtime {
namespace {

namespace fs = std::filesystem;

/// In the name of every entry, finished or not. No other file is ever removed.
constexpr std::string_view kSuffix = ".lwkernel";

std::atomic<uint64_t> hits = 0, misses = 0;

uint64_t hash(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

class File {
 public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  /// Absent unless it is a plain file of at most `max_bytes` that nobody else could have written.
  std::optional<std::string> read_if_private(uint64_t max_bytes) const {
    struct stat status = {};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & (S_IWGRP | S_IWOTH)) != 0 || static_cast<uint64_t>(status.st_size) > max_bytes) {
      return std::nullopt;
    }
    std::string contents(status.st_size, '\0');
    if (!move_all(::read, contents.data(), contents.size())) return std::nullopt;
    return contents;
  }

  bool write(std::string_view bytes) const { return move_all(::write, bytes.data(), bytes.size()); }
  void touch() const { futimens(descriptor_, nullptr); }

 private:
  bool move_all(auto system_call, auto* bytes, size_t count) const {
    while (count > 0) {
      const ssize_t moved = system_call(descriptor_, bytes, count);
      if (moved < 0 && errno == EINTR) continue;
      if (moved <= 0) return false;
      bytes += moved;
      count -= moved;
    }
    return true;
  }

  int descriptor_;
};

void create_private_folder(const fs::path& folder) {
  if (mkdir(folder.c_str(), S_IRWXU) == 0 || errno != ENOENT || folder.parent_path() == folder) return;
  create_private_folder(folder.parent_path());
  mkdir(folder.c_str(), S_IRWXU);
}

std::string_view find_build_id(const char* notes, size_t bytes) {
  const auto padded = [](size_t size) { return (size + 3) / 4 * 4; };
  for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= bytes;) {
    ElfW(Nhdr) note;
    std::memcpy(&note, notes + at, sizeof(note));
    const size_t description = at + sizeof(note) + padded(note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID) return {notes + description, note.n_descsz};
    at = description + padded(note.n_descsz);
  }
  return {};
}

/// A callback of `dl_iterate_phdr` that stops at this library.
int read_own_build_id(dl_phdr_info* object, size_t /*size*/, void* result) {
  const auto here = reinterpret_cast<uintptr_t>(&hits) - object->dlpi_addr;
  const auto* begin = object->dlpi_phdr;
  const auto* end = begin + object->dlpi_phnum;
  const auto holds_us = [&](const auto& part) { return part.p_type == PT_LOAD && here - part.p_vaddr < part.p_memsz; };
  if (std::none_of(begin, end, holds_us)) return 0;
  for (const auto* part = begin; part != end; ++part) {
    if (part->p_type != PT_NOTE) continue;
    const auto* notes = reinterpret_cast<const char*>(object->dlpi_addr + part->p_vaddr);
    *static_cast<std::string*>(result) += find_build_id(notes, part->p_memsz);
  }
  return 1;
}

}  // namespace

std::optional<DiskCache> DiskCache::from_environment() {
  std::string folder = settings::cache_folder();
  const uint64_t limit = settings::cache_bytes().value_or(kDefaultBytes);
  if (folder.empty() || limit == 0 || build_id().empty()) return std::nullopt;
  return DiskCache(std::move(folder), limit);
}

std::string DiskCache::path_for(std::string_view key) const {
  std::array<char, 17> name = {};
  std::snprintf(name.data(), name.size(), "%016lx", hash(key));
  return cat(folder_, '/', name.data(), kSuffix);
}

std::optional<std::string> DiskCache::load(std::string_view key) const {
  const File file(open(path_for(key).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  const std::optional<std::string> contents = file.read_if_private(max_bytes_);
  constexpr size_t kChecksumBytes = sizeof(uint64_t);
  // The checksum is tested first, since the rest holds lengths.
  if (contents && contents->size() > kChecksumBytes &&
      contents->starts_with(pack(hash(std::string_view(*contents).substr(kChecksumBytes))))) {
    std::string stored_key, code;
    unpack(std::string_view(*contents).substr(kChecksumBytes), stored_key, code);
    if (stored_key == key) {
      file.touch();
      ++hits;
      return code;
    }
  }
  ++misses;
  return std::nullopt;
}

void DiskCache::store(std::string_view key, std::string_view code) const {
  const std::string entry = pack(std::string(key), std::string(code));
  const std::string contents = pack(hash(entry)) + entry;
  if (contents.size() > max_bytes_) return;

  create_private_folder(folder_);
  const std::string path = path_for(key);
  std::string draft = path + ".XXXXXX";
  const int descriptor = mkostemp(draft.data(), O_CLOEXEC);
  if (descriptor < 0) return;
  if (!File(descriptor).write(contents) || rename(draft.c_str(), path.c_str()) != 0) unlink(draft.c_str());

  // Listing the folder is slow. The hash serves as a lottery that has it listed about once for every sixty-fourth of
  // the limit that all processes together write.
  if (hash(key) % std::max<uint64_t>(max_bytes_ / 64, 1) < contents.size()) evict();
}

void DiskCache::evict() const {
  struct Entry {
    fs::file_time_type used;
    uint64_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code problem;
  for (fs::directory_iterator file(folder_, problem); !problem && file != fs::directory_iterator();
       file.increment(problem)) {
    if (file->path().filename().native().find(kSuffix) == std::string::npos) continue;
    std::error_code vanished;
    Entry entry{file->last_write_time(vanished), file->file_size(vanished), file->path()};
    if (!vanished) entries.push_back(std::move(entry));
  }
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.used > b.used; });
  uint64_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.bytes;
    if (total > max_bytes_ - max_bytes_ / 8) fs::remove(entry.path, problem);
  }
}

const std::string& build_id() {
  static const std::string id = [] {
    std::string found;
    dl_iterate_phdr(read_own_build_id, &found);
    return found;
  }();
  return id;
}

CacheStatistics cache_statistics() { return {hits, misses}; }

}  // namespace lanewise::runtime
