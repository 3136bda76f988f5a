#pragma once

namespace llvm {
class Function;
}

namespace lanewise::cpu {

/// With AVX-512, gives each register of a gang's values a mask of its own. LLVM would keep one for all `width` lanes,
/// join its parts after each comparison and take it apart for each blend, all on the path that a loop waits for. Says
/// whether it has, which leaves dead code.
bool split_masks(llvm::Function& function, int width);

}  // namespace lanewise::cpu
