#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "ir/expr.h"

namespace lanewise::passes {

/// A set of one function's variables.
class VariableSet {
 public:
  explicit VariableSet(size_t variables = 0) : words_((variables + 63) / 64) {}

  bool contains(ir::VariableId id) const { return (words_[id / 64] >> id % 64 & 1) != 0; }
  void insert(ir::VariableId id) { words_[id / 64] |= uint64_t{1} << id % 64; }
  void erase(ir::VariableId id) { words_[id / 64] &= ~(uint64_t{1} << id % 64); }

  void insert_reads(const ir::Expr& value) {
    ir::for_each_node(value, [&](const ir::Expr& node) {
      if (node->op == ir::Op::Variable) insert(node->id);
    });
  }

  VariableSet& operator|=(const VariableSet& other) {
    for (size_t word = 0; word < words_.size(); ++word) words_[word] |= other.words_[word];
    return *this;
  }

  void for_each(auto&& visit) const {
    for (size_t word = 0; word < words_.size(); ++word) {
      for (uint64_t bits = words_[word]; bits != 0; bits &= bits - 1) {
        visit(static_cast<ir::VariableId>(64 * word + std::countr_zero(bits)));
      }
    }
  }

 private:
  std::vector<uint64_t> words_;
};

}  // namespace lanewise::passes
