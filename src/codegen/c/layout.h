// Where a module's memory is declared, and what its functions must therefore be handed.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "analysis/usage.h"
#include "codegen/c/dialect.h"
#include "ir/module.h"

namespace lanewise::c {

struct BufferLayout {
  Scalar element;                      ///< As declared in C.
  std::optional<ir::FunctionId> home;  ///< The function that declares it, unless that is done at file scope.
  bool is_used = false;
  bool is_const = false;
};

/// What a function and its callees use besides their own variables, and the kernel hands down.
struct Needs {
  std::set<ir::BufferId> buffers;  ///< Those that have a home.
  bool grid = false;
  bool fault = false;
  bool shared_bytes = false;
  bool scratch = false;

  bool operator==(const Needs&) const = default;
};

/// A bool is kept as a byte, since memory may hold any value for true.
constexpr Scalar stored_as(Scalar type) { return type == Scalar::Bool ? Scalar::UInt8 : type; }

struct Layout {
  Layout(const ir::Module& module, const Dialect& dialect);

  analysis::Usage usage;
  analysis::PointsTo points_to;
  std::vector<BufferLayout> buffers;
  std::vector<Needs> needs;            ///< For each function.
  std::vector<ir::FunctionId> order;   ///< The functions that can be reached, callees first and the kernel last.
  std::set<ir::FunctionId> recursive;  ///< Those that are called before their definition has ended.
};

}  // namespace lanewise::c
