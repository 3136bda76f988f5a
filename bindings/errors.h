// From C++ exceptions to Python's.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <memory>
#include <vector>

#include "ir/forward.h"

namespace lanewise::bindings {

/// From now on a `KernelError` of `module` is raised as the exception that the kernel named, also if the kernel is gone
/// by then. Each of `exceptions` is a tuple of a class and its arguments.
void register_exceptions(const std::shared_ptr<const ir::Module>& module, std::vector<nanobind::object> exceptions);

/// Sets Python's error if `exception` is one of ours, and else throws it.
void translate_error(const std::exception_ptr& exception, void* payload);

/// Makes the exception that is being handled Python's current one, in slots that nanobind does not wrap.
void set_python_error() noexcept;

nanobind::handle base_error();
nanobind::handle device_error();
nanobind::handle layout_error();
nanobind::handle stray_access_warning();
nanobind::handle kernel_warning();

}  // namespace lanewise::bindings
