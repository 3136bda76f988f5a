// The file of saved kernels. Every later release must open what this one writes.
//
// A `Frame` around the entries, as `format.h` lists them and `archive.h` spells them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/module.h"
#include "lanewise/kernel.h"

namespace lanewise::saved {

/// One signature of a named kernel. Its modules are as the front end made them.
struct Entry {
  std::string name;
  KernelOptions options;
  ir::Module module;
  std::optional<ir::Module> for_debugger = {};  ///< Takes the other's place under LANEWISE_DEBUG.
};

/// Throws `Error` rather than write what `decode` would refuse.
std::string encode(const std::vector<Entry>& entries);

/// Whether `contents` could be the start of such a file.
bool starts_well(std::string_view contents);

/// Throws `Error`, which starts with `origin`, unless `contents` are sound and their modules safe to compile.
std::vector<Entry> decode(std::string_view contents, std::string_view origin);

}  // namespace lanewise::saved
