// For headers that only hand the IR on, so that a change to it rebuilds only the code that looks inside.
#pragma once

#include <cstdint>
#include <memory>

namespace lanewise::ir {

/// Indices into `Function::variables` and the module's `functions`, `buffers` and `sites`.
using VariableId = uint32_t;
using FunctionId = uint32_t;
using BufferId = uint32_t;
using SiteId = uint32_t;

struct Module;
struct Node;
using Expr = std::shared_ptr<const Node>;

}  // namespace lanewise::ir
