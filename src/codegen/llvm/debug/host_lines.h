// The source lines of a program's own machine code, from its line tables.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lanewise::cpu {

struct HostLine {
  std::string file;  ///< As the compiler was given it.
  std::string absolute_file;
  int line;
};

/// The line of the instruction at `offset` in an executable or library, and those of the calls that were inlined on the
/// way to it, innermost first. Empty if the file has no table for it.
[[gnu::visibility("default")]] std::vector<HostLine> host_lines(const std::string& binary, uint64_t offset);

}  // namespace lanewise::cpu
