// Which bytes of fresh memory have been written.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

namespace lanewise::runtime {
class Memory;
}

namespace lanewise::checker {

/// A bit for each byte. Pages of it that are never set take no memory.
class Written {
 public:
  /// The kernel that wrote to an array last, and its name for it.
  struct Author {
    std::string kernel, array;
    bool scatters = false;  ///< Data decided where it wrote, as in a compaction, so gaps are to be expected.
    int element_bytes = 0;  ///< In CUDA C++, whose copies know only bytes.
  };
  std::optional<Author> author;

  explicit Written(size_t bytes);

  /// Gaps that an earlier kernel was expected to leave still are.
  void set_author(Author next) {
    next.scatters |= author && author->scatters;
    author = std::move(next);
  }

  /// These two take the bytes of one number, so at most 8.
  bool has(size_t offset, int size) const {
    const unsigned mask = mask_of(offset, size);
    const unsigned held = bits_[offset / 8] | (mask > 0xFF ? bits_[offset / 8 + 1] << 8 : 0);
    return (held & mask) == mask;
  }
  void add(size_t offset, int size) {
    const unsigned mask = mask_of(offset, size);
    if ((bits_[offset / 8] & mask) == 0 && mask <= 0xFF) missing_ -= size;
    bits_[offset / 8] |= static_cast<uint8_t>(mask);
    if (mask > 0xFF) bits_[offset / 8 + 1] |= static_cast<uint8_t>(mask >> 8);
  }

  /// These two are quick, and may be false although all the bytes have been written.
  bool surely_has_all() const { return missing_ == 0; }
  bool surely_has(size_t offset, size_t bytes) const { return offset >= solid_begin_ && offset + bytes <= solid_end_; }

  /// The first byte from `offset` on that `is_written` or is not, or else `end`.
  size_t find(size_t offset, size_t end, bool is_written) const;

  void clear();
  void add_range(size_t offset, size_t bytes);
  void remove_range(size_t offset, size_t bytes);

 private:
  struct Free {
    void operator()(uint8_t* bits) const { std::free(bits); }
  };
  static unsigned mask_of(size_t offset, int size) { return ((1U << size) - 1) << offset % 8; }

  std::unique_ptr<uint8_t[], Free> bits_;
  size_t bytes_, missing_;
  size_t solid_begin_ = 0, solid_end_ = 0;  ///< The longest range that was added at once.
};

/// The device arrays whose whole history is known.
class FreshArrays {
 public:
  /// Counted from `memory.data()`. Null if the memory may have been written unseen, so that all of it counts as
  /// written.
  Written* find(runtime::Memory* memory);
  void forget(runtime::Memory* memory) { arrays_.erase(memory); }
  void clear() { arrays_.clear(); }

 private:
  struct Entry {
    std::weak_ptr<runtime::Memory> memory;
    Written written;
  };
  std::unordered_map<const runtime::Memory*, Entry> arrays_;
  size_t bytes_since_sweep_ = 0;
};

}  // namespace lanewise::checker
