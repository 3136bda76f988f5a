// Tracks, at run time, the variables that a thread may read before it assigns them.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "ir/module.h"

namespace lanewise::instrument {

class Assignments {
 public:
  /// Tracks nothing.
  Assignments() = default;
  /// Adds a flag to `function` for each of Python's variables that is in doubt. `inputs` arrive assigned.
  Assignments(ir::Function& function, const std::vector<ir::Input>& inputs);

  /// The variable that says whether `variable` has been assigned, if that is in doubt.
  std::optional<ir::VariableId> flag_of(ir::VariableId variable) const;
  const std::string& name_of(ir::VariableId variable) const { return names_.at(variable); }
  /// The source, if `statement` only moves a name to the type that it has where paths join. That is not a read.
  std::optional<ir::VariableId> moved_by(const ir::Statement& statement) const;

 private:
  std::unordered_map<ir::VariableId, std::string> names_;
  std::unordered_map<ir::VariableId, ir::VariableId> flags_;
};

}  // namespace lanewise::instrument
