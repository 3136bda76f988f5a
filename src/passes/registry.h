// Every pass by name, for `lanewise-opt`, and the checks that can follow each.
#pragma once

#include <span>
#include <string_view>

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

struct Pass {
  std::string_view name;  ///< Its function's, with hyphens. Its tests are in the folder `tests/ir/NAME`.
  void (*run)(ir::Module& module, const ir::Assumptions& assumptions);
};

std::span<const Pass> all_passes();

/// Throws `Error` unless `module` verifies, and printing, parsing and printing it gives the same text twice.
void check_module(const ir::Module& module);

/// These print the module under LANEWISE_PRINT_PASSES, and check it under that or LANEWISE_VERIFY_PASSES.
void before_passes(const ir::Module& module);
void after_pass(std::string_view name, const ir::Module& module);

}  // namespace lanewise::passes
