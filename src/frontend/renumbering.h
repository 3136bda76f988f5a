#pragma once

#include "ir/blocks.h"

namespace lanewise::frontend {

/// Changes each buffer and site that `block` names to `new_buffer(id)` and `new_site(id)`.
void renumber(ir::Block& block, auto&& new_buffer, auto&& new_site) {
  ir::rewrite_nodes(block, [&](const ir::Expr& node) {
    if (node->op == ir::Op::Buffer) return ir::buffer(new_buffer(node->id));
    if (node->op == ir::Op::Element) return ir::element(node->operands, new_site(node->id));
    if (node->op != ir::Op::Load) return node;
    return ir::load(node->type, node->operands[0], node->operands[1], node->unit, new_site(node->id));
  });
  ir::for_each_statement(block, [&](ir::Statement& statement) {
    auto* perform = statement.as<ir::Perform>();
    if (perform != nullptr) perform->site = new_site(perform->site);
  });
}

}  // namespace lanewise::frontend
