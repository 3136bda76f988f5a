// Many of LLVM's passes take time that grows with the square of a function's size, or worse.
#pragma once

#include <cstdint>
#include <functional>

namespace llvm {
class Function;
class IRBuilderBase;
class Value;
}  // namespace llvm

namespace lanewise::cpu {

/// Emits the address of that many bytes, aligned to 64, that belong to one call of the function.
using Allocator = std::function<llvm::Value*(llvm::IRBuilderBase&, uint64_t bytes)>;

/// Cuts a large `function` into pieces of bounded size, which jump to each other with tail calls. Cuts avoid loops
/// where they can. Values that cross a cut go through memory from `allocate`. Leaves a small function alone.
/// A slot whose address is taken must be written before it is read, in the order of the blocks.
void cut_into_pieces(llvm::Function& function, const Allocator& allocate);

}  // namespace lanewise::cpu
