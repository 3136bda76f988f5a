// What the functions of one printed kernel have in common.
#pragma once

#include <string>
#include <vector>

#include "analysis/effects.h"
#include "codegen/c/expressions.h"
#include "codegen/c/file.h"
#include "codegen/c/layout.h"
#include "codegen/c/writer.h"
#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::c {

/// How a function is called.
struct Interface {
  std::string name;
  std::vector<Symbol> variables;  ///< Without names.
  std::vector<Symbol> results;
  std::string result_type;  ///< A struct with a field for each result, if there are several.
};

struct Unit {
  Unit(File& into, const ir::Module& prepared, const ir::Assumptions& assumed);

  /// Declares a shared, local or constant array.
  void declare_array(ir::BufferId id, const std::string& name);

  File& file;
  const ir::Module& module;
  const ir::Assumptions& assumptions;
  const Layout layout;
  const analysis::CallEffects calls{module};
  Library& library;
  Names& names;
  Writer writer;
  std::vector<Symbol> buffers;       ///< Only those at file scope have names.
  std::vector<Interface> functions;  ///< Empty for those that cannot be reached.
};

}  // namespace lanewise::c
