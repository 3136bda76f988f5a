// What `simplify` knows of loads from constant memory.
#pragma once

#include <map>

#include "ir/module.h"

namespace lanewise::passes {

class ConstantTables {
 public:
  explicit ConstantTables(const ir::Module& module) : module_(module) {}

  /// The element itself if its index is a constant, and else a load of integers with the range of the whole table.
  ir::Expr simplify(const ir::Expr& load);

 private:
  const ir::Module& module_;
  std::map<ir::BufferId, ir::Interval> ranges_;
};

}  // namespace lanewise::passes
