// Entries to bytes and back.
//
// An integer is zigzag LEB128, and a double is its bits as one. Text and lists start with their length. An optional is
// a list of at most one. A structure is its fields in order. Operations, types and other choices go by name, so that
// no enumeration's numbering is stored.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "saved/file.h"

namespace lanewise::saved {

std::string write_entries(const std::vector<Entry>& entries);

/// Throws `Invalid`. What it returns is only well formed: it still needs `validate`.
std::vector<Entry> read_entries(std::string_view bytes);

}  // namespace lanewise::saved
