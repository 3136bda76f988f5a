// Relocatable device code. An object carries its sources, and the link parses those of all objects and lowers them as
// one.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "nvcc/clang.h"

namespace lanewise::nvcc {

struct RelocatableUnit {
  Snapshot snapshot;
  frontend::cuda::LoweringOptions options;
};

/// What an object holds in place of a compiled image.
std::string pack(const RelocatableUnit& unit);

/// What the inputs of a link hold.
class DeviceLink {
 public:
  /// An object, or an archive of them. Any other file has no device code.
  void add(const std::string& path);

  /// Whether some object's device code is in no earlier link among the inputs.
  bool is_needed() const;
  ir::Image lower() const;
  /// The C source of the object that registers `image` for all the objects.
  std::string registration(const std::string& encoded_image) const;

 private:
  void add_object(std::string_view contents, const std::string& name);

  std::vector<RelocatableUnit> units_;
  std::set<std::string> wanted_, defined_;  ///< The functions through which objects register.
};

}  // namespace lanewise::nvcc
