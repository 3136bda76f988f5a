// From Python's `ast` to the front end's syntax tree.
#pragma once

#include "bindings/language/python.h"
#include "frontend/python/host.h"

namespace lanewise::bindings {

/// `node` is a `FunctionDef` or a `Lambda`, its text is the last of `sources`, and `code` is its code object.
frontend::syntax::Function convert_function(nb::handle node, std::span<const ir::Source> sources, nb::handle code);

}  // namespace lanewise::bindings
