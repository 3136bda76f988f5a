// The bodies, in inline PTX, of the functions that emulate an instruction elsewhere.
#pragma once

#include <span>
#include <string>

#include "codegen/c/unit.h"
#include "ir/instructions.h"

namespace lanewise::c {

/// The instruction that `function` emulates, if `dialect` has it.
inline const ir::Instruction* native_instruction(const ir::Function& function, const Dialect& dialect) {
  return dialect.has_ptx ? function.instruction : nullptr;
}

/// `parameters` are the C names of the function's.
void print_cuda_instruction(Unit& unit, const ir::Function& function, const ir::Instruction& instruction,
                            std::span<const std::string> parameters);

}  // namespace lanewise::c
