#pragma once

#include <string>

#include "ir/module.h"

namespace lanewise::ir {

/// The module as text for people.
std::string to_text(const Module& module);

/// Text that differs between any two modules that could compile to different code or report different places.
std::string fingerprint(const Module& module);

}  // namespace lanewise::ir
