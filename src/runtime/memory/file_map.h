// Two shared maps of one file hold the same bytes at different addresses.
#pragma once

#include <compare>
#include <cstdint>

#include "runtime/memory/strides.h"

namespace lanewise::runtime {

/// Where some of the host's memory really is: in a file, or by default at its own address.
struct FileMap {
  struct File {
    uint64_t device = 0, inode = 0;
    auto operator<=>(const File&) const = default;
  };

  File file;
  uintptr_t start = 0;  ///< The address that the file's first byte would have.

  /// Asks the system, which takes a fraction of a millisecond.
  static FileMap holding(const void* address);

  bool is_of_file() const { return file != File(); }
  AddressRange in_file(AddressRange addresses) const { return {addresses.begin - start, addresses.end - start}; }
};

/// Whether the two ranges of addresses have bytes in common.
inline bool are_same_bytes(AddressRange a, const FileMap& a_map, AddressRange b, const FileMap& b_map) {
  return a.overlaps(b) ||
         (a_map.is_of_file() && a_map.file == b_map.file && a_map.in_file(a).overlaps(b_map.in_file(b)));
}

}  // namespace lanewise::runtime
