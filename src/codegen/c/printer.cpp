#include "codegen/c/printer.h"

#include "codegen/c/function.h"
#include "codegen/c/unit.h"
#include "support/text.h"

namespace lanewise::c {
namespace {

void print_arrays(Unit& unit) {
  for (ir::BufferId id = 0; id < unit.buffers.size(); ++id) {
    if (unit.buffers[id].name.empty()) continue;
    unit.declare_array(id, unit.buffers[id].name);
    unit.writer.blank();
  }
}

void print_result_types(Unit& unit) {
  for (const Interface& function : unit.functions) {
    if (function.results.size() < 2) continue;
    const bool is_cplusplus = unit.library.dialect().is_cplusplus;
    unit.writer.open(is_cplusplus ? "struct " + function.result_type : "typedef struct");
    for (const Symbol& result : function.results)
      unit.writer.line(cat(type_of(result, unit.library), ' ', result.name, ';'));
    unit.writer.close(is_cplusplus ? ";" : cat(' ', function.result_type, ';'));
    unit.writer.blank();
  }
}

}  // namespace

Source print(const ir::Module& module, const ir::Assumptions& assumptions, const Dialect& dialect) {
  Unit unit(module, assumptions, dialect);
  unit.takes_offsets = dialect.has_address_spaces();
  print_arrays(unit);
  print_result_types(unit);
  for (const ir::FunctionId id : unit.layout.recursive) FunctionPrinter(unit, id).print_prototype();
  for (const ir::FunctionId id : unit.layout.order) {
    if (id == 0) continue;
    FunctionPrinter(unit, id).print_definition();
    unit.writer.blank();
  }
  FunctionPrinter kernel(unit, 0);
  kernel.print_definition();
  return {unit.library.definitions() + unit.writer.text(), unit.functions[0].name, kernel.launch_signature()};
}

}  // namespace lanewise::c
