// Where each variable of a function is declared.
#pragma once

#include <map>
#include <vector>

#include "ir/module.h"

namespace lanewise::c {

struct Declaration {
  enum class Kind : uint8_t {
    None,     ///< The function never mentions it.
    Counter,  ///< In the header of each loop that counts with it.
    Defined,  ///< By `statement`, which assigns it.
    Blank,    ///< Before `statement`. Every read follows an assignment.
    Zeroed,   ///< Before `statement`, which no loop encloses. Some read may find it unassigned.
  };

  Kind kind = Kind::None;
  const ir::Statement* statement = nullptr;
  bool is_read = false;
  bool is_assigned = false;
};

struct Declarations {
  std::vector<Declaration> variables;
  /// The variables that are `Blank` or `Zeroed` before each statement.
  std::map<const ir::Statement*, std::vector<ir::VariableId>> before;
};

/// Puts each variable as late, and in as narrow a scope, as its uses allow. `parameters` need no declaration.
Declarations place_declarations(const ir::Function& function, const std::vector<ir::VariableId>& parameters);

}  // namespace lanewise::c
