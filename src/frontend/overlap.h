// Copies between two views of one array, which give NumPy's result though a kernel cannot allocate a temporary.
#pragma once

#include <functional>

#include "frontend/builder.h"

namespace lanewise::frontend {

/// `target[...] = source`, for views with the same extents and elements of the same size. `copy_in_order` emits a plain
/// loop, which runs instead where that is enough: if they lie apart, or one is the other shifted.
void copy_overlapping(Builder& builder, const View& target, const View& source,
                      const std::function<void()>& copy_in_order);

}  // namespace lanewise::frontend
