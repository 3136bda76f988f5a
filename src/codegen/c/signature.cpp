#include "codegen/c/function.h"
#include "support/text.h"

namespace lanewise::c {
namespace {

constexpr size_t kLineWidth = 120;

std::vector<ir::VariableId> parameters_of(const ir::Module& module, ir::FunctionId id) {
  if (id != 0) return module.functions[id].parameters;
  std::vector<ir::VariableId> parameters;
  for (const ir::Input& input : module.inputs) {
    if (input.type != Scalar::Buffer) parameters.push_back(input.id);
  }
  return parameters;
}

/// `restrict` also promises that no other thread writes the array. Threads that synchronise may read each other's
/// writes, and a kernel with a fence may be watching memory that something else changes.
bool may_restrict(const Unit& unit, ir::BufferId id) {
  const passes::Usage& usage = unit.layout.usage;
  const bool synchronises = usage.block_barrier || usage.grid_barrier || usage.warp || usage.atomic;
  return unit.assumptions.disjoint && !usage.fence && !(synchronises && usage.buffers[id].written);
}

std::string launch_bounds(const Unit& unit) {
  const ir::Options& options = unit.module.options;
  int64_t threads = options.max_threads;
  // Bounds would override the user's limit on registers.
  if (threads == 0 && options.max_registers == 0 && unit.assumptions.block) {
    threads = static_cast<int64_t>(unit.assumptions.block->count());
  }
  if (threads == 0) return "";
  return cat(unit.library.dialect().launch_bounds, '(', threads,
             options.min_blocks > 0 ? cat(", ", options.min_blocks) : "", ") ");
}

}  // namespace

FunctionPrinter::FunctionPrinter(Unit& unit, ir::FunctionId id)
    : unit_(unit),
      writer_(unit.writer),
      id_(id),
      function_(unit.module.functions[id]),
      declarations_(place_declarations(function_, parameters_of(unit.module, id))),
      variables_(unit.functions[id].variables),
      buffers_(unit.buffers),
      expressions_(unit.library, function_, variables_, buffers_) {
  unit_.names.open_scope();
  if (id == 0) {
    add_kernel_parameters();
  } else {
    add_function_parameters();
  }
  add_launch_parameters();
}

void FunctionPrinter::add_kernel_parameters() {
  for (uint32_t index = 0; index < unit_.module.inputs.size(); ++index) {
    const ir::Input& input = unit_.module.inputs[index];
    if (input.type == Scalar::Buffer) {
      if (!unit_.layout.buffers[input.id].is_used) continue;
      add_buffer_parameter(input.id, may_restrict(unit_, input.id));
    } else {
      const Declaration& declaration = declarations_.variables[input.id];
      if (!declaration.is_read && !declaration.is_assigned) continue;
      parameters_.push_back(declare(input.id));
    }
    inputs_.push_back(index);
  }
}

void FunctionPrinter::add_function_parameters() {
  for (const ir::VariableId parameter : function_.parameters) parameters_.push_back(declare(parameter));
  for (const ir::BufferId id : unit_.layout.needs[id_].buffers) {
    if (unit_.layout.buffers[id].home != id_) add_buffer_parameter(id, false);
  }
}

void FunctionPrinter::add_buffer_parameter(ir::BufferId id, bool is_restricted) {
  Symbol& symbol = buffers_[id];
  symbol.name = unit_.names.declare(unit_.module.buffers[id].name);
  parameters_.push_back(cat(type_of(symbol, unit_.library), ' ',
                            is_restricted ? cat(unit_.library.dialect().restrict_pointer, ' ') : "", symbol.name));
}

void FunctionPrinter::add_launch_parameters() {
  const Needs& needs = unit_.layout.needs[id_];
  if (needs.grid) {
    grid_ = unit_.names.declare("grid");
    parameters_.push_back(cat(unit_.library.type_name(Scalar::UInt64), "* ", grid_));
  }
  if (needs.fault) {
    fault_ = unit_.names.declare("fault");
    parameters_.push_back(cat(unit_.library.routine("fault"), "* ", fault_));
  }
}

std::string FunctionPrinter::signature() {
  const Dialect& dialect = unit_.library.dialect();
  const Interface& interface = unit_.functions[id_];
  const bool inlined = function_.always_inline && unit_.layout.recursive.empty();
  std::string text = cat(id_ == 0  ? dialect.kernel
                         : inlined ? dialect.inline_function
                                   : dialect.function,
                         ' ', interface.result_type, ' ', id_ == 0 ? launch_bounds(unit_) : "", interface.name, '(');
  const std::string list = join(parameters_, ", ");
  if (text.size() + list.size() + 3 <= kLineWidth) return cat(text, list, ')');
  size_t column = kLineWidth;
  for (const std::string& parameter : parameters_) {
    const bool breaks = column + parameter.size() + 4 > kLineWidth;
    text += cat(breaks ? "\n    " : " ", parameter, &parameter == &parameters_.back() ? ')' : ',');
    column = (breaks ? 3 : column) + parameter.size() + 2;
  }
  return parameters_.empty() ? text + ')' : text;
}

}  // namespace lanewise::c
