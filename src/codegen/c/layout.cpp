#include "codegen/c/layout.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "codegen/c/code.h"
#include "codegen/c/cuda_instructions.h"
#include "ir/instructions.h"
#include "ir/walk.h"

namespace lanewise::c {
namespace {

void for_each_callee(const ir::Function& function, auto&& visit) {
  ir::for_each_statement(function.body, [&](const ir::Statement& statement) {
    if (const auto* call = statement.as<ir::Call>()) visit(call->callee);
  });
}

void order_from(ir::FunctionId id, const ir::Module& module, std::set<ir::FunctionId>& open, Layout& layout) {
  if (open.contains(id)) layout.recursive.insert(id);
  if (open.contains(id) || std::find(layout.order.begin(), layout.order.end(), id) != layout.order.end()) return;
  open.insert(id);
  for_each_callee(module.functions[id], [&](ir::FunctionId callee) { order_from(callee, module, open, layout); });
  open.erase(id);
  layout.order.push_back(id);
}

template <class Real>
bool all_finite(const std::string& contents) {
  for (size_t at = 0; at + sizeof(Real) <= contents.size(); at += sizeof(Real)) {
    Real value;
    std::memcpy(&value, &contents[at], sizeof value);
    if (!std::isfinite(value)) return false;
  }
  return true;
}

/// Constants that have no literal are written as their bits.
Scalar declared_element(const ir::Buffer& buffer) {
  const Scalar element = stored_as(part_of(buffer.element));
  if (buffer.space != Space::Constant || !is_float(element)) return element;
  const bool has_literals = (element == Scalar::Float32 && all_finite<float>(buffer.contents)) ||
                            (element == Scalar::Float64 && all_finite<double>(buffer.contents));
  return has_literals ? element : unsigned_like(element);
}

/// Gives each buffer the narrowest home from which all its users can reach it.
void find_homes(const ir::Module& module, const Dialect& dialect, Layout& layout) {
  const bool kernel_shares = dialect.has_address_spaces();
  for (ir::BufferId id = 0; id < module.buffers.size(); ++id) {
    const ir::Buffer& buffer = module.buffers[id];
    const bool is_global = buffer.space == Space::Global;
    BufferLayout& placed = layout.buffers.emplace_back(BufferLayout{declared_element(buffer), std::nullopt});
    placed.is_const = buffer.space == Space::Constant || (is_global && !layout.usage.buffers[id].written);
    if (buffer.space != Space::Constant) placed.home = is_global ? 0 : buffer.owner;
    if (buffer.space == Space::Shared && kernel_shares) placed.home = 0;
  }
  for (const ir::FunctionId function : layout.order) {
    // The kernel outlives every call, so it takes over an array that a function returns or shares.
    const auto widen = [&](ir::BufferId id) {
      const Space space = module.buffers[id].space;
      if (space == Space::Local) layout.buffers[id].home = 0;
      if (space == Space::Shared && !kernel_shares) layout.buffers[id].home.reset();
    };
    ir::for_each_node(module.functions[function].body, [&](const ir::Expr& node) {
      if (node->op != ir::Op::Buffer) return;
      layout.buffers[node->id].is_used = true;
      if (module.buffers[node->id].owner != function) widen(node->id);
    });
    ir::for_each_statement(module.functions[function].body, [&](const ir::Statement& statement) {
      const auto* exit = statement.as<ir::Return>();
      if (exit == nullptr) return;
      for (const ir::Expr& value : exit->values) {
        if (value->type != Scalar::Buffer) continue;
        for (const ir::BufferId id : layout.points_to.of(function, value)) {
          if (module.buffers[id].owner == function) widen(id);
        }
      }
    });
  }
}

Needs own_needs(const ir::Function& function, const Dialect& dialect, const Layout& layout) {
  Needs needs;
  if (native_instruction(function, dialect) != nullptr) return needs;
  ir::for_each_node(function.body, [&](const ir::Expr& node) {
    if (node->op == ir::Op::Buffer && layout.buffers[node->id].home) needs.buffers.insert(node->id);
    needs.shared_bytes |= node->op == ir::Op::DynamicSharedBytes && dialect.has_address_spaces();
  });
  ir::for_each_statement(function.body, [&](const ir::Statement& statement) {
    const auto* perform = statement.as<ir::Perform>();
    if (perform == nullptr) return;
    const bool raises = perform->op == ir::Op::Raise;
    needs.scratch |= dialect.takes_scratch(perform->op);
    needs.fault |= raises && dialect.has_fault_record;
    needs.grid |= perform->op == ir::Op::GridBarrier || (raises && layout.usage.grid_barrier);
  });
  return needs;
}

void find_needs(const ir::Module& module, const Dialect& dialect, Layout& layout) {
  for (const ir::Function& function : module.functions) layout.needs.push_back(own_needs(function, dialect, layout));
  for (bool changed = true; changed;) {
    changed = false;
    for (const ir::FunctionId function : layout.order) {
      for_each_callee(module.functions[function], [&](ir::FunctionId callee) {
        Needs& needs = layout.needs[function];
        const Needs before = needs;
        const Needs more = layout.needs[callee];
        for (const ir::BufferId id : more.buffers) {
          if (layout.buffers[id].home != callee) needs.buffers.insert(id);
        }
        needs.grid |= more.grid;
        needs.fault |= more.fault;
        needs.shared_bytes |= more.shared_bytes;
        needs.scratch |= more.scratch;
        changed |= needs != before;
      });
    }
  }
}

}  // namespace

Layout::Layout(const ir::Module& module, const Dialect& dialect)
    : usage(analysis::usage_of(module)), points_to(module) {
  std::set<ir::FunctionId> open;
  order_from(0, module, open, *this);
  find_homes(module, dialect, *this);
  find_needs(module, dialect, *this);
}

}  // namespace lanewise::c
