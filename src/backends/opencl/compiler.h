// From the front end's IR to OpenCL C, and to a device's binary.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backends/opencl/context.h"
#include "backends/opencl/target.h"
#include "ir/assumptions.h"
#include "ir/forward.h"

namespace lanewise::opencl {

struct Parameter {
  enum class Kind : uint8_t {
    Value,     ///< The low `bytes` of word `index`.
    Array,     ///< Word `index`, as a buffer and an offset. So are the next two.
    Constant,  ///< The contents of buffer `index`.
    Report,
    Shared,
    SharedBytes,
  };

  Kind kind;
  uint32_t index = 0, bytes = 0;
};

/// A kernel, with what a launch must know about it.
struct Code {
  std::string kernel_name;
  std::vector<Parameter> parameters;
  std::string options;  ///< For the device's compiler.
  std::string source;
  std::string binary = {};  ///< A driver may have none to give, or refuse it after an update.

  /// For the disk cache.
  std::string packed() const;
  static Code unpacked(std::string_view bytes);
};

Code to_opencl(const ir::Module& module, const ir::Assumptions& assumptions, const Target& target);
/// The same with a binary.
Code compile(const ir::Module& module, const ir::Assumptions& assumptions, Context& context);

}  // namespace lanewise::opencl
