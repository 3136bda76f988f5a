#pragma once

#include <cstdint>
#include <string>

namespace lanewise::opencl {

/// What a device's compiler can do. The defaults stand for a device that is not known.
struct Target {
  std::string name = "OpenCL";
  std::string language = {};  ///< The newest OpenCL C that it takes, such as "CL3.0". Empty for 1.2.
  bool has_doubles = true;
  bool has_long_atomics = true;
  bool rounds_division = true;            ///< And square roots, in float32, if it is asked to.
  bool has_warps = false;                 ///< Sub-groups that can be fixed at 32 work-items, and shuffle and vote.
  bool branches_around_barriers = false;  ///< Correctly, as the specification demands.
  int64_t constant_bytes = int64_t{64} << 10;
  int64_t constant_arrays = 8;
};

}  // namespace lanewise::opencl
