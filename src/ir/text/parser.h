#pragma once

#include <string_view>

#include "ir/module.h"

namespace lanewise::ir {

/// The module that `text` describes, node for node: nothing is folded. It may still break the rules of `verify`.
/// Throws `CompileError`, which points into `text` and calls it `path`. It recurses, so it wants `on_large_stack`.
Module parse(std::string_view text, std::string_view path);

}  // namespace lanewise::ir
