// Kernels that `lanewise.save_kernels` wrote from Python.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lanewise/kernel.h"

namespace lanewise {

/// Kernels by name.
class KernelSet {
 public:
  /// Throws `Error`, with the names that there are, if this is none of them.
  Kernel operator[](std::string_view name) const;
  bool contains(std::string_view name) const { return kernels_.contains(name); }
  /// In alphabetical order.
  std::vector<std::string> names() const;

  /// If the name is taken, the signatures of `kernel` join those that it has. Throws `Error` if one is among them.
  void add(const std::string& name, const Kernel& kernel);

 private:
  std::map<std::string, Kernel, std::less<>> kernels_;
};

/// Throws `Error` if the file cannot be read, is damaged, holds something else, or is from a later release.
KernelSet load_kernels(const std::filesystem::path& file);
/// The same for a file's contents, which the program may have embedded.
KernelSet load_kernels(std::span<const std::byte> contents);

}  // namespace lanewise
