// The front end: from a Python function to typed IR, by numba's rules.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "frontend/python/host.h"
#include "frontend/python/sycl/launch.h"

namespace lanewise::frontend {

struct LoweredKernel {
  ir::Module module;
  std::vector<Object> captured_arrays;  ///< The device arrays that follow the arguments in `Module::argument_types`.
  SyclUse sycl_use = {};
  std::vector<ir::Diagnostic> warnings = {};
};

/// Types `kernel` and all that it calls for `arguments`. Throws `CompileError`. Unless `enumerations` is
/// empty, it has an entry for each argument, followed by those for a tuple's items: the class that it is a member of.
LoweredKernel lower(Host& host, const Object& kernel, std::span<const Type> arguments, const ir::Options& options,
                    std::optional<SyclLaunch> sycl = {}, std::span<const std::optional<Object>> enumerations = {});

/// What a device function returns for `arguments`; absent if no signature could name it. Throws `CompileError`.
std::optional<Type> result_type(Host& host, const Object& function, std::span<const Type> arguments);

}  // namespace lanewise::frontend
