// Finds float64 arithmetic that a kernel on narrower floats does by accident.
//
//     a[i] = a[i] * 0.1     multiplies in float64, because a Python float is one
//     a[i] = a[i] * 0.5     does not: 0.5 is a float32 too, so one operation rounds alike in both, and NVIDIA's
//                           compiler picks the cheaper
#pragma once

#include <unordered_set>
#include <vector>

#include "ir/module.h"

namespace lanewise::inspector {

/// The float64 nodes of `function` that a GPU's compiler computes in float32, or not at all.
std::unordered_set<const ir::Node*> narrowed_nodes(const ir::Function& function);

/// The statements that compute in float64 although the kernel's arrays are of narrower floats, unless they say
/// "float64" or assign a variable that is elsewhere assigned by such a statement.
std::vector<ir::Span> unintended_float64(const ir::Module& module);

}  // namespace lanewise::inspector
