#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Decides which products and sums are rounded once, as a GPU's compiler would: a product that is a term of a sum in
/// the same expression of the source, and of two such terms the first.
///
///     a * b + c * d      =>      fma(a, b, c * d)
///
/// Under `fastmath`, a division by a constant also becomes a product. Nothing after this pass changes a float's bits,
/// so every build of a kernel gives the same ones.
///
/// Needs the front end's IR: a pass that folds, inlines or instruments first would decide for one build alone.
void fuse_products(ir::Module& module);

}  // namespace lanewise::passes
