// numba's `CPointer`. A pointer is an array of the whole allocation and an index into that, so accesses stay guarded.
#pragma once

#include "frontend/python/builder.h"

namespace lanewise::frontend {

/// `pointer[index]`, as a view with no axis. A negative index reaches before the pointer, as in C.
View pointee(Builder& builder, const Value& pointer, const Value& index);

}  // namespace lanewise::frontend
