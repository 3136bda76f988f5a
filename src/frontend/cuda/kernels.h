// From a lowered program to an image with a module for each kernel. Nothing here knows Clang.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "ir/image.h"

namespace lanewise::frontend::cuda {

/// The `Site::exception` of a `Raise` that stands for code which could not be lowered.
inline constexpr uint32_t kUnsupported = UINT32_MAX;
/// That of one which only ends the thread. It becomes a `Return` once it has been inlined into a kernel.
inline constexpr uint32_t kExit = UINT32_MAX - 1;

struct LoweredKernel {
  /// Its bindings are numbers, pointers and copies. Each has one of the function's parameters: the number, the
  /// pointer's distance from the start of its allocation, or one that is not used. A copy comes before its parts.
  ir::ImageKernel description;
  ir::FunctionId function = 0;
  std::vector<ir::BufferId> buffers = {};  ///< For each binding that is no number.
  bool is_export = false;
};

struct LoweredObject {
  ir::StaticObject object;  ///< Its relocations name buffers.
  bool is_registered = false;
};

struct Lowered {
  /// In the form of `passes/pointers/addressing.h`. The first function is empty.
  ir::Module module;
  std::vector<LoweredKernel> kernels;
  std::map<ir::BufferId, LoweredObject> objects;
  /// PTX's carry flag. It lasts from one function to the next, so it becomes a local object only after inlining.
  std::optional<ir::BufferId> carry;
  /// The functions that count on shared and local memory lying in the windows of `ir/addresses.h`.
  std::set<ir::FunctionId> window_users;
};

/// Throws `CompileError` if a kernel can reach what is not supported, or is too large.
ir::Image make_image(Lowered& program);

}  // namespace lanewise::frontend::cuda
