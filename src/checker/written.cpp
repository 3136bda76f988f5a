#include "checker/written.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "ir/addresses.h"
#include "runtime/memory/memory.h"

namespace lanewise::checker {

Written::Written(size_t bytes)
    : bits_(static_cast<uint8_t*>(std::calloc(bytes / 8 + 1, 1))), bytes_(bytes), missing_(bytes) {
  if (!bits_) throw std::bad_alloc();
}

size_t Written::find(size_t offset, size_t end, bool is_written) const {
  const uint8_t none = is_written ? 0 : 0xFF;
  while (offset < end && has(offset, 1) != is_written) offset += bits_[offset / 8] == none ? 8 - offset % 8 : 1;
  return std::min(offset, end);
}

void Written::clear() {
  remove_range(0, bytes_);
  missing_ = bytes_;
}

void Written::add_range(size_t offset, size_t bytes) {
  if (bytes > solid_end_ - solid_begin_) {
    solid_begin_ = offset;
    solid_end_ = offset + bytes;
  }
  const size_t head = std::min(bytes, -offset % 8), whole = (bytes - head) / 8;
  add(offset, static_cast<int>(head));
  std::memset(&bits_[(offset + head) / 8], 0xFF, whole);
  add(offset + head + 8 * whole, static_cast<int>((bytes - head) % 8));
}

void Written::remove_range(size_t offset, size_t bytes) {
  const size_t head = std::min(bytes, -offset % 8), whole = (bytes - head) / 8;
  bits_[offset / 8] &= static_cast<uint8_t>(~mask_of(offset, static_cast<int>(head)));
  std::memset(&bits_[(offset + head) / 8], 0, whole);
  bits_[(offset + head) / 8 + whole] &= static_cast<uint8_t>(~mask_of(0, static_cast<int>((bytes - head) % 8)));
  missing_ += bytes;
  solid_begin_ = solid_end_ = 0;
}

Written* FreshArrays::find(runtime::Memory* memory) {
  if (memory == nullptr || !memory->is_private() || memory->bytes() == ir::kAllMemoryBytes) return nullptr;
  if (const auto found = arrays_.find(memory); found != arrays_.end()) {
    if (!found->second.memory.expired()) return &found->second.written;
    arrays_.erase(found);
  }
  if (memory->was_used()) return nullptr;
  // A sweep's cost is spread over the memory that has been allocated since the last.
  constexpr size_t kBytesForEachEntry = 256;
  bytes_since_sweep_ += memory->bytes() / 2;
  if (bytes_since_sweep_ >= arrays_.size() * kBytesForEachEntry) {
    std::erase_if(arrays_, [](const auto& entry) { return entry.second.memory.expired(); });
    bytes_since_sweep_ = 0;
  }
  return &arrays_.emplace(memory, Entry{memory->weak_from_this(), Written(memory->bytes())}).first->second.written;
}

}  // namespace lanewise::checker
