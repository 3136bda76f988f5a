// Kernels as source files that need nothing from lanewise.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ir/module.h"

namespace lanewise::emit {

/// A kernel under the name that the Python file gives it, typed for each of its signatures.
struct Kernel {
  std::string name;
  std::vector<ir::Module> modules;
};

struct Script {
  std::string file_name;  ///< Without its folder.
  std::string stem;       ///< The same without its extension, which names the results.
  std::string docstring;
  std::vector<Kernel> kernels;
};

/// The name and the text of each.
using Files = std::vector<std::pair<std::string, std::string>>;

/// Both throw `CompileError` for what the language cannot do.
Files to_cuda(const Script& script);
Files to_opencl(const Script& script);

}  // namespace lanewise::emit
