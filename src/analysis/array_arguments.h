#pragma once

#include <variant>
#include <vector>

#include "ir/module.h"

namespace lanewise::analysis {

/// Calls `visit(array, word)` on each array among `types`, also within tuples. Its address is the input `word`, and its
/// extents and strides follow. Returns the word after the last.
template <class Visit>
size_t for_each_array_argument(const std::vector<Type>& types, Visit&& visit, size_t word = 0) {
  for (const Type& type : types) {
    if (const auto* tuple = std::get_if<TupleType>(&type)) {
      word = for_each_array_argument(tuple->items, visit, word);
      continue;
    }
    if (const auto* array = std::get_if<ArrayType>(&type)) visit(*array, word);
    word += flatten(type).size();
  }
  return word;
}

}  // namespace lanewise::analysis
