// Where a work-item of a SYCL launch is, in terms of threads and blocks.
#pragma once

#include <vector>

#include "frontend/python/arguments.h"
#include "frontend/python/builder.h"

namespace lanewise::frontend {

enum class Query : uint8_t { GlobalId, LocalId, GroupId, GlobalSize, LocalSize, Groups };

/// An int64. Beyond the launch's dimensions, an id is 0 and a size is 1.
Expr ask(Builder& builder, Query query, int dimension);

/// Fails if the kernel is not launched over a range.
const ir::IndexSpace& index_space(Builder& builder);

/// Makes the kernel's `arguments` what its parameters get: adds the item, and declares the arrays of local accessors.
/// Threads beyond the range return here.
void enter_work_item(Builder& builder, std::vector<Argument>& arguments);

/// The numbers of the hidden argument. A device function takes them in front of its parameters once it asks for them.
const std::vector<Expr>& hidden_numbers(Builder& builder);
/// Whether calls pass them. A recursive function is called before that is known, so it always takes them.
inline bool takes_hidden_numbers(const Specialization& function) {
  return function.reads_hidden_numbers || function.is_recursive;
}

}  // namespace lanewise::frontend
