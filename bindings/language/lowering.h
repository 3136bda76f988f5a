// From a Python kernel to IR.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <span>
#include <vector>

#include "frontend/python/sycl/launch.h"
#include "ir/module.h"

namespace lanewise::bindings {

struct Lowered {
  ir::Module module;
  /// Device arrays that the kernel captured. Each launch passes them after its own arguments.
  std::vector<nanobind::object> captured_arrays;
  /// For each `Site::exception`, a tuple of the exception's class and its arguments.
  std::vector<nanobind::object> exceptions;
  std::optional<frontend::SyclLaunch> sycl = {};
  frontend::SyclUse sycl_use = {};
  std::vector<nanobind::object> functions = {};  ///< For each of `Module::sources`, the Python function.
};

/// Types `kernel`, a `lanewise.Kernel`, for `arguments`, which `enumerations_of` may say more about. Leaves
/// `Module::options` to the caller, except `debug`. Needs the GIL.
Lowered lower_kernel(nanobind::handle kernel, std::span<const Type> arguments, bool for_debugger,
                     const std::optional<frontend::SyclLaunch>& sycl = {},
                     std::span<PyObject* const> enumerations = {});

struct Signature {
  std::vector<Type> parameters;
  std::optional<Type> result;  ///< Absent if it is to be inferred.
};

/// One signature as users write it: text, a tuple of type objects, or `result(parameters...)`.
Signature signature_of(nanobind::handle written);

/// The outline of each type, which `lanewise._outlines` makes a type object from.
nanobind::list outlines_of(std::span<const Type> types);

/// A debugger shows only files, so each source that has none, being generated or typed in, is written to one.
void give_sources_files(ir::Module& module, const char* suffix = "");

/// Adds the type objects and whatever else the language needs to the extension module.
void bind_language(nanobind::module_& module);

}  // namespace lanewise::bindings
