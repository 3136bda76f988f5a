// From C++ exceptions to Python's.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <vector>

#include "ir/module.h"

namespace lanewise::bindings {

/// While it lives, a `KernelError` of `module` is raised as the exception that the kernel named.
class KernelExceptions {
 public:
  /// Each is a tuple of a class and its arguments.
  KernelExceptions(const ir::Module& module, std::vector<nanobind::object> exceptions);
  KernelExceptions(const KernelExceptions&) = delete;
  KernelExceptions& operator=(const KernelExceptions&) = delete;
  ~KernelExceptions();

 private:
  const ir::Module& module_;
};

/// Sets Python's error if `exception` is one of ours, and else throws it.
void translate_error(const std::exception_ptr& exception, void* payload);

/// Makes the exception that is being handled Python's current one, in slots that nanobind does not wrap.
void set_python_error() noexcept;

nanobind::handle layout_error();
nanobind::handle stray_access_warning();

}  // namespace lanewise::bindings
