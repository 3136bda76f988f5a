// Frozen structures to bytes and back.
//
// An integer is zigzag LEB128, and a double is its bits as one. Text and lists start with their length. An optional is
// a list of at most one. A structure is its members in order, and a variant its tag and then its value.
#pragma once

#include <string>
#include <string_view>

namespace lanewise::saved {

/// `Stored` is a list of entries, an image's contents or a kernel's code.
template <class Stored>
std::string to_bytes(const Stored& stored);

/// Throws `Invalid`.
template <class Stored>
Stored from_bytes(std::string_view bytes);

}  // namespace lanewise::saved
