#include "backends/opencl/lowering.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "analysis/call_graph.h"
#include "analysis/usage.h"
#include "backends/opencl/reports.h"
#include "ir/blocks.h"
#include "passes/lower/debug_marks.h"
#include "passes/lower/lower_indexing.h"
#include "passes/lower/resolve_buffers.h"
#include "passes/pipeline.h"
#include "passes/registry.h"
#include "passes/waiting/converge.h"
#include "passes/waiting/isolate_branches.h"
#include "support/text.h"

namespace lanewise::opencl {
namespace {

using namespace ir;
using passes::Branching;

constexpr const char* kOtherDevices = "run this kernel on the CPU or with CUDA";

void for_each_statement(const Module& module, auto&& visit) {
  for (const FunctionId id : analysis::call_graph(module).callees_first)
    ir::for_each_statement(module.functions[id].body, visit);
}

bool computes(const Statement& statement, auto&& test) {
  bool found = false;
  for_each_operand(statement, [&](const Expr& operand) { found = found || ir::any_node(operand, test); });
  return found;
}

bool is_bessel_function(const Expr& node) {
  return node->op == Op::BesselJ0 || node->op == Op::BesselJ1 || node->op == Op::BesselY0 || node->op == Op::BesselY1;
}

void refuse_what_opencl_lacks(const Module& module) {
  const std::vector<bool> recursive = analysis::call_graph(module).recursive;
  for_each_statement(module, [&](const Statement& statement) {
    const auto refuse = [&](const std::string& what, const std::string& help) {
      fail({.message = cat("OpenCL has no ", what), .span = statement.span, .help = help}, module.sources);
    };
    if (const auto* call = statement.as<ir::Call>(); call && recursive[call->callee]) {
      refuse(cat("recursion, and '", module.functions[call->callee].name, "' is recursive"),
             cat("use a loop, or ", kOtherDevices));
    }
    if (ir::performs(statement, Effect::Grid)) {
      refuse("grid barrier", cat("end the kernel here and launch another, or ", kOtherDevices));
    }
    if (computes(statement, is_bessel_function)) {
      refuse("Bessel functions", kOtherDevices);
    }
  });
}

void refuse_what_the_device_lacks(const Module& module, const Target& target) {
  for_each_statement(module, [&](const Statement& statement) {
    const auto refuse = [&](const char* what, const char* help) {
      fail(
          {.message = cat("the OpenCL device '", target.name, "' has no ", what), .span = statement.span, .help = help},
          module.sources);
    };
    if (!target.has_doubles && computes(statement, [](const Expr& node) { return node->type == Scalar::Float64; })) {
      refuse("float64", "Python's floats, and the quotient of two integers, are float64: write float32(0.5) for 0.5");
    }
    if (!target.has_long_atomics && ir::performs(statement, Effect::Atomic) &&
        size_of(statement.as<Perform>()->operands.back()->type) == 8) {
      refuse("64-bit atomics", "use an array of a 32-bit type");
    }
  });
}

void pass_spare_constants(Module& module, const Target& target) {
  int64_t bytes = 0, count = 0;
  for (BufferId id = 0; id < module.buffers.size(); ++id) {
    Buffer& buffer = module.buffers[id];
    if (buffer.space != Space::Constant) continue;
    if (count < target.constant_arrays && bytes + buffer.bytes + buffer.alignment <= target.constant_bytes) {
      ++count;
      bytes += buffer.bytes + buffer.alignment;
    } else {
      buffer.space = Space::Global;
      module.inputs.push_back({Scalar::Buffer, id});
    }
  }
}

/// Whether each pointer has one address space.
bool has_plain_pointers(const Module& module) {
  const analysis::PointsTo points_to(module);
  bool is_plain = true;
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    const auto count_spaces = [&](const Expr& value) {
      if (value->type != Scalar::Buffer) return;
      std::set<Space> spaces;
      for (const BufferId buffer : points_to.of(id, value)) spaces.insert(module.buffers[buffer].space);
      is_plain &= spaces.size() == 1;
    };
    const Function& function = module.functions[id];
    for_each_node(function.body, count_spaces);
    for (VariableId variable = 0; variable < function.variables.size(); ++variable) {
      if (!points_to.of(id, function.read(variable)).empty()) count_spaces(function.read(variable));
    }
  }
  return is_plain;
}

/// OpenCL's address spaces have no numbering in common.
void refuse_addresses(const Module& module) {
  for (const Function& function : module.functions) {
    for_each_statement(function.body, [&](const Statement& statement) {
      for_each_operand(statement, [&](const Expr& operand) {
        if (any_node(operand, [](const Expr& node) { return node->op == Op::Address; }))
          fail(
              {"on OpenCL, a linked function cannot compare, convert or store pointers, or access vectors through them",
               statement.span},
              module.sources);
      });
    });
  }
}

/// A double has enough bits that rounding its quotient or root again gives the nearest float.
void divide_in_doubles(Function& function) {
  rewrite_nodes(function.body, [](const Expr& node) {
    if ((node->op != Op::Div && node->op != Op::Sqrt) || node->type == Scalar::Float64) return node;
    std::vector<Expr> operands;
    for (const Expr& operand : node->operands) operands.push_back(convert(operand, Scalar::Float64));
    return convert(make(node->op, std::move(operands)), node->type);
  });
}

/// PoCL copies all later code for both outcomes of a branch around barriers. Its optimiser puts a loop in such a
/// branch.
bool has_many_forks(const Function& kernel) {
  constexpr int kMost = 4;
  const auto waits = [](const Statement& statement) {
    return is_barrier(statement) || performs(statement, Effect::Warp);
  };
  int forks = 0;
  ir::for_each_statement(kernel.body, [&](const Statement& statement) {
    const auto* counted = statement.as<For>();
    const bool is_fixed = counted != nullptr && integer_value(counted->start) && integer_value(counted->stop);
    if (forks <= kMost && (statement.as<If>() || is_loop(statement)) && !is_fixed &&
        any_statement({&statement, 1}, waits))
      ++forks;
  });
  return forks > kMost;
}

/// Converges so that PoCL can optimise the kernel, unless that would take it minutes. Returns how, if the module
/// changed.
std::optional<Branching> converge_for_pocl(Module& module, bool may_branch) {
  if (may_branch) {
    Module converged = module;
    if (!passes::converge(converged, Branching::Isolated)) return std::nullopt;
    if (!has_many_forks(converged.kernel())) {
      module = std::move(converged);
      return Branching::Isolated;
    }
  }
  return passes::converge(module, Branching::None) ? std::optional(Branching::None) : std::nullopt;
}

}  // namespace

Lowered lower(Module module, const Assumptions& assumptions, const Target& target, Reporting reporting) {
  refuse_what_opencl_lacks(module);
  refuse_addresses(module);
  passes::remove_debugger_hooks(module);
  if (reporting == Reporting::Buffer) pass_spare_constants(module, target);
  passes::lower_indexing(module, assumptions.small_arrays);
  const bool resumes = passes::resume_if_needed(module, assumptions);
  passes::after_pass("resume_if_needed", module);
  if (reporting == Reporting::Buffer) report_through_buffer(module);
  // Where its optimiser has left a branch between barriers, PoCL runs the first thread of a block like this twice.
  const std::optional<Dim3>& block = assumptions.block;
  const bool is_column = !target.branches_around_barriers && block && block->x == 1 && block->count() > 1;
  std::optional<Branching> for_pocl;
  if (target.branches_around_barriers) {
    passes::converge(module, Branching::Uniform);
  } else {
    for_pocl = converge_for_pocl(module, !resumes && !is_column);
  }
  passes::after_pass("converge", module);
  if (!has_plain_pointers(module)) passes::resolve_buffers(module);
  module = passes::prepare_for_c(std::move(module), assumptions);
  if (for_pocl == Branching::Isolated) {
    passes::isolate_branches(module);
    passes::after_pass("isolate_branches", module);
  }
  refuse_what_the_device_lacks(module, target);
  for (Function& function : module.functions) {
    if (!target.rounds_division && target.has_doubles && !function.fastmath) divide_in_doubles(function);
  }
  const bool may_optimise = !is_column && (for_pocl != Branching::None || !passes::is_predicated(module));
  return {std::move(module), may_optimise};
}

}  // namespace lanewise::opencl
