// What the functions of one printed file have in common.
#pragma once

#include <string>
#include <vector>

#include "codegen/c/expressions.h"
#include "codegen/c/layout.h"
#include "codegen/c/library.h"
#include "codegen/c/names.h"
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
  Unit(const ir::Module& prepared, const ir::Assumptions& assumed, const Dialect& dialect);

  /// Declares a shared, local or constant array.
  void declare_array(ir::BufferId id, const std::string& name);

  const ir::Module& module;
  const ir::Assumptions& assumptions;
  const Layout layout;
  Library library;
  Names names;
  Writer writer;
  std::vector<Symbol> buffers;       ///< Only those at file scope have names.
  std::vector<Interface> functions;  ///< Empty for those that cannot be reached.
  int64_t constant_bytes = 0;        ///< Declared so far.
  bool takes_offsets = false;        ///< As in `Signature`.
};

}  // namespace lanewise::c
