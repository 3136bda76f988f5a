// Entries to bytes and back.
//
// An integer is zigzag LEB128, and a double is its bits as one. Text and lists start with their length. An optional is
// a list of at most one. A structure is its members in order, and a variant its tag and then its value.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "saved/format.h"

namespace lanewise::saved {

std::string write_entries(const std::vector<v1::Entry>& entries);

/// Throws `Invalid`.
std::vector<v1::Entry> read_entries(std::string_view bytes);

}  // namespace lanewise::saved
