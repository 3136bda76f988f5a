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
    unit.writer.open("struct " + function.result_type);
    for (const Symbol& result : function.results)
      unit.writer.line(cat(type_of(result, unit.library), ' ', result.name, ';'));
    unit.writer.close(";");
    unit.writer.blank();
  }
}

}  // namespace

Source print(const ir::Module& module, const ir::Assumptions& assumptions, const Dialect& dialect) {
  Unit unit(module, assumptions, dialect);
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
  const Needs& needs = unit.layout.needs[0];
  return {unit.library.definitions() + unit.writer.text(),
          unit.functions[0].name,
          {kernel.inputs(), needs.grid, needs.fault}};
}

}  // namespace lanewise::c
