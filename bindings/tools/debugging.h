// Python's part in debugging a kernel: the frames that launched it, and the names that its expressions can use.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <vector>

#include "ir/module.h"
#include "runtime/host.h"

namespace lanewise::bindings {

/// Under a debugger, keeps what the `functions` of a debug build have just captured.
void remember_scopes(const std::shared_ptr<const ir::Module>& kernel, const std::vector<nanobind::object>& functions);

/// `line`, with a context for a launch of `kernel` from the present Python frame. The result lasts.
const Origin* with_context(const Origin& line, const ir::Module& kernel);

}  // namespace lanewise::bindings
