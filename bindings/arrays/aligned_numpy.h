// An allocator for NumPy that aligns arrays as a GPU does.
#pragma once

namespace lanewise::bindings {

/// From now on, what NumPy allocates in the current `contextvars.Context`, and in its copies, starts at a multiple of
/// 256 bytes.
void align_numpy_in_context();

}  // namespace lanewise::bindings
