// NVIDIA's instructions, written in the IR's other operations. Each call gets a function of its own.
#pragma once

#include <string>
#include <vector>

#include "frontend/python/builder.h"
#include "ir/instructions.h"

namespace lanewise::frontend {

/// Moves `count` values a lane, from or to the memory that starts at the element `place`. Returns those loaded.
std::vector<Expr> emit_copy(Builder& builder, const ir::Instruction& instruction, const View& place, int count,
                            const std::vector<Expr>& stored = {});

/// The fragment of `a @ b + c`, given the 8 float16 values of a, the 4 of b and the 4 float32 values of c in a row.
std::vector<Expr> emit_matrix_product(Builder& builder, const std::vector<Expr>& fragments);

/// Fails the launch if `condition` holds, with or without `debug=True`.
void fault_if(Builder& builder, const Expr& condition, const std::string& message);

}  // namespace lanewise::frontend
