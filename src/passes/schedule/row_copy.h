// A local array that holds part of a thread's own row. Those of a gang are interleaved, so no lane needs gathering.
#pragma once

#include "ir/access.h"

namespace lanewise::passes {

class RowCopy {
 public:
  /// For each thread. The copies of the widest gang then fill half of a first-level cache.
  static constexpr ir::Wide kMostBytes = 512;

  /// Adds an array of `length` elements like the one that `read` loads.
  RowCopy(ir::Module& module, const ir::Access& read, ir::Wide length)
      : kernel_(module.kernel()),
        array_(ir::buffer(static_cast<ir::BufferId>(module.buffers.size()))),
        type_(read.type) {
    module.buffers.push_back({"copy", Space::Local, type_, static_cast<int64_t>(length * read.width())});
  }

  /// Copies what `source` loads to `place`.
  ir::Block fill(const ir::Expr& place, const ir::Expr& source, ir::Span span) const {
    const ir::VariableId value = kernel_.add_variable({"", type_});
    ir::Perform store = {ir::Op::Store, {array_, place, kernel_.read(value)}};
    store.site = ir::Access(*source).site;
    store.unit = static_cast<uint8_t>(size_of(type_));
    return {{ir::Assign{value, source}, span}, {std::move(store), span}};
  }

  /// Makes the load `element` read `place` instead.
  void redirect(ir::Expr& element, const ir::Expr& place) const {
    element = with_range(load(type_, array_, place, size_of(type_), ir::Access(*element).site), element->range);
  }

 private:
  ir::Function& kernel_;
  ir::Expr array_;
  Scalar type_;
};

}  // namespace lanewise::passes
