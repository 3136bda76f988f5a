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
  const analysis::Usage& usage = unit.layout.usage;
  const bool synchronises = usage.block_barrier || usage.grid_barrier || usage.warp || usage.atomic;
  return unit.assumptions.disjoint && !usage.fence && !(synchronises && usage.buffers[id].written);
}

std::string launch_bounds(const Unit& unit) {
  const Dialect& dialect = unit.library.dialect();
  if (dialect.launch_bounds.empty()) {
    const std::optional<Dim3>& block = unit.assumptions.block;
    return block ? cat(dialect.block_shape, '(', block->x, ", ", block->y, ", ", block->z, "))) ") : "";
  }
  const ir::Options& options = unit.module.options;
  int64_t threads = options.max_threads;
  // Bounds would override the user's limit on registers.
  if (threads == 0 && options.max_registers == 0 && unit.assumptions.block) {
    threads = static_cast<int64_t>(unit.assumptions.block->count());
  }
  if (threads == 0) return "";
  return cat(dialect.launch_bounds, '(', threads, options.min_blocks > 0 ? cat(", ", options.min_blocks) : "", ") ");
}

int64_t scratch_words(const Unit& unit) {
  if (!unit.layout.usage.warp) return 1;
  const int bound = unit.module.options.max_threads;
  const int64_t threads = unit.assumptions.block ? static_cast<int64_t>(unit.assumptions.block->count())
                          : bound > 0            ? bound
                                                 : kMaxBlockThreads;
  return (threads + kWarpSize - 1) / kWarpSize * unit.library.dialect().scratch_for_warp;
}

}  // namespace

FunctionPrinter::FunctionPrinter(Unit& unit, ir::FunctionId id)
    : unit_(unit),
      writer_(unit.writer),
      comments_(unit.file.reader == Reader::Person ? unit.module.sources : std::span<const ir::Source>(), unit.writer),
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
  if (unit_.library.dialect().has_address_spaces()) add_shared_memory_parameters();
}

void FunctionPrinter::add_kernel_parameters() {
  for (uint32_t index = 0; index < unit_.module.inputs.size(); ++index) {
    const ir::Input& input = unit_.module.inputs[index];
    if (input.type == Scalar::Buffer) {
      if (!unit_.layout.buffers[input.id].is_used) continue;
      add_buffer_parameter(input.id, may_restrict(unit_, input.id));
      if (unit_.library.dialect().has_address_spaces() && unit_.file.reader == Reader::Runtime)
        add_offset_parameter(buffers_[input.id]);
    } else {
      const Declaration& declaration = declarations_.variables[input.id];
      if (!declaration.is_read && !declaration.is_assigned) continue;
      // OpenCL leaves the size of a bool open, so no kernel may take one.
      if (input.type == Scalar::Bool && !unit_.library.dialect().is_cplusplus)
        variables_[input.id].type = Scalar::UInt8;
      parameters_.push_back(declare(input.id));
    }
    launch_.inputs.push_back(index);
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

void FunctionPrinter::add_offset_parameter(const Symbol& array) {
  Library& library = unit_.library;
  const std::string offset = unit_.names.declare(array.name + "_start");
  Symbol bytes = array;
  bytes.pointee = Scalar::UInt8;
  parameters_.push_back(cat(library.type_name(Scalar::Int64), ' ', offset));
  prologue_.push_back(cat(array.name, " = (", type_of(array, library), ")((", type_of(bytes, library), ')', array.name,
                          " + ", offset, ");"));
}

void FunctionPrinter::add_shared_memory_parameters() {
  const Needs& needs = unit_.layout.needs[id_];
  const std::string_view space = unit_.library.dialect().address_spaces[static_cast<size_t>(Space::Shared)];
  for (const ir::BufferId id : needs.buffers) {
    if (id_ != 0 || !unit_.module.buffers[id].is_dynamic) continue;
    launch_.takes_shared = true;
    Symbol& symbol = buffers_[id];
    symbol.name = unit_.names.declare(unit_.module.buffers[id].name);
    // The parameter's type decides how the memory is aligned.
    const std::string memory = unit_.names.declare("dynamic_shared");
    const std::string type = type_of(symbol, unit_.library);
    parameters_.push_back(cat(space, " uint4* ", memory));
    prologue_.push_back(cat(type, ' ', symbol.name, " = (", type, ')', memory, ';'));
  }
  launch_.takes_shared_bytes = needs.shared_bytes;
  if (needs.shared_bytes) parameters_.push_back(cat("int ", kSharedBytesName));
  if (!needs.scratch) return;
  scratch_ = unit_.names.declare("scratch");
  if (id_ == 0) {
    prologue_.push_back(cat(space, " ulong ", scratch_, '[', scratch_words(unit_), "];"));
  } else {
    parameters_.push_back(cat(space, " ulong* ", scratch_));
  }
}

void FunctionPrinter::add_launch_parameters() {
  const Needs& needs = unit_.layout.needs[id_];
  launch_.takes_grid = needs.grid;
  launch_.takes_fault = needs.fault;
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
  const std::string list = join(parameters_, ", ");
  const bool inlined = (function_.always_inline || dialect.must_inline(list)) && unit_.layout.recursive.empty();
  std::string text = cat(id_ == 0  ? dialect.kernel
                         : inlined ? dialect.inline_function
                                   : dialect.function,
                         ' ', interface.result_type, ' ', id_ == 0 ? launch_bounds(unit_) : "", interface.name, '(');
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
