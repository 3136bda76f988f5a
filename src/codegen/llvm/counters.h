// The tests and counters of loops, for a gang or for a whole block.
#pragma once

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

/// The test at the head of a `While` or a `For`.
ir::Expr loop_condition(const ir::Statement& loop);
/// These do nothing for a `While`.
void start_counter(Context& context, const ir::Statement& loop, const Mask& active);
void advance_counter(Context& context, const ir::Statement& loop, const Mask& active);

/// Whether a lane that has failed the loop's test fails it ever after, so that no mask need be carried round.
bool has_monotone_test(Context& context, const ir::Statement& statement);

}  // namespace lanewise::cpu
