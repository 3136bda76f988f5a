#include "saved/validation.h"

#include <vector>

#include "analysis/call_graph.h"
#include "analysis/constant_memory.h"
#include "frontend/limits.h"
#include "frontend/python/sycl/launch.h"
#include "ir/blocks.h"
#include "ir/verifier.h"
#include "ir/walk.h"
#include "lanewise/error.h"
#include "saved/format.h"

namespace lanewise::saved {
namespace {

/// Neither a barrier nor a local array can follow a recursion.
void check_calls(const ir::Module& module) {
  const analysis::CallGraph graph = analysis::call_graph(module);
  if (graph.callees_first.size() != module.functions.size()) throw Invalid("a function is never called");
  for (const ir::Buffer& buffer : module.buffers) {
    if (buffer.space == Space::Local && graph.recursive[buffer.owner]) throw Invalid("a recursion has a local array");
  }
  std::vector<bool> waits(module.functions.size());
  for (const ir::FunctionId id : graph.callees_first) {
    waits[id] = ir::any_statement(module.functions[id].body, [&](const ir::Statement& statement) {
      return ir::is_barrier(statement) || (statement.as<ir::Call>() && waits[statement.as<ir::Call>()->callee]);
    });
    if (waits[id] && graph.recursive[id]) throw Invalid("a recursion has a barrier");
  }
}

}  // namespace

void validate(const ir::Module& module) {
  try {
    ir::verify_front_end_output(module);
  } catch (const ir::InvalidModule& error) {
    throw Invalid(error.problem());
  }
  frontend::check_code_size(module);
  frontend::check_memory_size(module);
  check_calls(module);
  try {
    analysis::check_constant_memory(module);
  } catch (const CompileError&) {
    throw Invalid("a constant array is written");
  }
}

void complete(ir::Module& module) {
  validate(module);
  frontend::recover_launch(module);
  for (ir::Function& function : module.functions) {
    ir::rewrite_nodes(function.body, [](const ir::Expr& node) { return ir::with_operands(node, node->operands); });
  }
}

}  // namespace lanewise::saved
