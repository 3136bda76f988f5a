#pragma once

#include <string>

#include "ir/module.h"

namespace lanewise::ir {

/// The module as text that `parse` reads back. Nothing is left out, so equal text means equal modules.
/// docs/ir.md describes the syntax.
std::string to_text(const Module& module);

}  // namespace lanewise::ir
