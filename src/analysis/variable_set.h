#pragma once

#include "ir/expr.h"
#include "support/index_set.h"

namespace lanewise::analysis {

/// A set of one function's variables.
class VariableSet : public IndexSet {
 public:
  using IndexSet::IndexSet;

  void insert_reads(const ir::Expr& value) {
    ir::for_each_node(value, [&](const ir::Expr& node) {
      if (node->op == ir::Op::Variable) insert(node->id);
    });
  }
};

}  // namespace lanewise::analysis
