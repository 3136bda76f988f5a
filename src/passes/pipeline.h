// The lists of passes that take the front end's IR to each kind of code generator.
#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// For the C printer. Keeps functions, names and statements as the user wrote them. Afterwards there is no `Element`,
/// every integer node has its range, and `Wrap`, `FloorDiv` and `Mod` remain only where their general case may arise.
/// Variables and arithmetic that fit in 32 bits are int32, and so are offsets if the arrays are small. An input may
/// become int32 too: it is then the low half of its word. Inputs that nothing reads remain.
ir::Module prepare_for_c(ir::Module module, const ir::Assumptions& assumptions);

/// For the vectoriser. Afterwards, besides the above: only recursive functions are called, every access names its
/// buffer, every `For` moves one way and cannot overflow, and all threads of a block reach each barrier together.
ir::Module prepare_for_cpu(ir::Module module, const ir::Assumptions& assumptions);

/// For the vectoriser's debug build, which keeps every variable, assignment and nearly every call. Afterwards every
/// access names its buffer, no `For` can overflow, and the lanes of a warp reach each barrier together.
ir::Module prepare_for_debugger(ir::Module module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
