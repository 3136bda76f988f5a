// Loops that write one array and read others. They give NumPy's result, which is as if the inputs were copied first,
// though a kernel cannot allocate a copy: if the arrays share memory, the elements are visited in an order in which
// each is read before it is overwritten. Where there is no such order, the thread raises `ValueError`.
#pragma once

#include <functional>
#include <vector>

#include "frontend/python/builder.h"

namespace lanewise::frontend {

using ElementFunction = std::function<Value(const std::vector<Value>&)>;

/// Stores `function` of the inputs' elements in each element of `target`. Inputs are numbers, or arrays that broadcast.
void map_elements(Builder& builder, const Value& target, std::vector<Value> inputs, const ElementFunction& function);

/// Whether they share no memory in any launch.
bool are_apart(const View& a, const View& b);

/// Raises if an element of `written` is part of an array in `later`, which is yet to be read.
void require_apart(Builder& builder, const View& written, const Value& later);

}  // namespace lanewise::frontend
