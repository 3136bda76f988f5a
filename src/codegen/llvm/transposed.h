// Neighbouring accesses of lanes that lie apart: each lane moves one piece of memory, and the pieces are transposed.
#pragma once

#include <span>
#include <vector>

#include "analysis/interleaving.h"
#include "codegen/llvm/context.h"

namespace lanewise::cpu {

/// `members` are the statements of `pieces`. Loading gives a vector for each.
std::vector<Value*> load_pieces(Context& context, std::span<const ir::Statement* const> members,
                                const analysis::Pieces& pieces, const Mask& active);
void store_pieces(Context& context, std::span<const ir::Statement* const> members, const analysis::Pieces& pieces,
                  const Mask& active);

}  // namespace lanewise::cpu
