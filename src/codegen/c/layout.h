// Where a module's memory is declared, and what its functions must therefore be handed.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "ir/module.h"
#include "passes/usage.h"

namespace lanewise::c {

struct BufferLayout {
  Scalar element;                      ///< As declared in C.
  std::optional<ir::FunctionId> home;  ///< The function that declares it, unless that is done at file scope.
  bool is_used = false;
  bool is_const = false;
};

/// What a function and its callees use besides their own variables. The last two are parameters of the kernel.
struct Needs {
  std::set<ir::BufferId> buffers;  ///< Those that have a home.
  bool grid = false;
  bool fault = false;
};

/// A bool is kept as a byte, since memory may hold any value for true.
constexpr Scalar stored_as(Scalar type) { return type == Scalar::Bool ? Scalar::UInt8 : type; }

struct Layout {
  explicit Layout(const ir::Module& module);

  /// Whether `pointer` may name memory that is declared const.
  bool is_const(ir::FunctionId function, const ir::Expr& pointer) const;

  passes::Usage usage;
  passes::PointsTo points_to;
  std::vector<BufferLayout> buffers;
  std::vector<Needs> needs;            ///< For each function.
  std::vector<ir::FunctionId> order;   ///< The functions that can be reached, callees first and the kernel last.
  std::set<ir::FunctionId> recursive;  ///< Those that are called before their definition has ended.
};

}  // namespace lanewise::c
