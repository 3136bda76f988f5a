#include "codegen/c/file.h"

#include "codegen/c/function.h"
#include "codegen/c/unit.h"
#include "support/text.h"

namespace lanewise::c {
namespace {

void print_result_type(Unit& unit, const Interface& function) {
  if (function.results.size() < 2) return;
  const bool is_cplusplus = unit.library.dialect().is_cplusplus;
  unit.writer.open(is_cplusplus ? "struct " + function.result_type : "typedef struct");
  for (const Symbol& result : function.results)
    unit.writer.line(cat(type_of(result, unit.library), ' ', result.name, ';'));
  unit.writer.close(is_cplusplus ? ";" : cat(' ', function.result_type, ';'));
  unit.writer.blank();
}

void give_names(Unit& unit, ir::FunctionId id) {
  Interface& function = unit.functions[id];
  function.name = unit.names.declare(unit.module.functions[id].name);
  if (function.results.size() > 1) function.result_type = unit.names.declare(function.name + "_result");
}

std::string definition_of(Unit& unit, ir::FunctionId id) {
  if (!unit.layout.recursive.contains(id)) print_result_type(unit, unit.functions[id]);
  FunctionPrinter(unit, id).print_definition();
  unit.writer.blank();
  return unit.writer.take();
}

}  // namespace

void File::add_array(Unit& unit, ir::BufferId id) {
  const ir::Buffer& buffer = unit.module.buffers[id];
  std::string own_name;
  std::string& name =
      buffer.space == Space::Constant
          ? constants_[cat(buffer.name, ' ', unit.library.element_name(unit.buffers[id].pointee, buffer.space, true),
                           ' ', buffer.alignment, ' ', buffer.contents)]
          : own_name;
  if (name.empty()) {
    name = names.declare(buffer.name);
    unit.declare_array(id, name);
    unit.writer.blank();
    text_ += unit.writer.take();
  }
  unit.buffers[id].name = name;
}

void File::add_function(Unit& unit, ir::FunctionId id) {
  Interface& function = unit.functions[id];
  const std::string& wanted = unit.module.functions[id].name;
  if (function.name.empty()) {
    for (auto [known, end] = functions_.equal_range(wanted); known != end; ++known) {
      function.name = known->second.name;
      if (function.results.size() > 1) function.result_type = known->second.result_type;
      if (definition_of(unit, id) == known->second.text) return;
    }
    give_names(unit, id);
  }
  const std::string definition = definition_of(unit, id);
  functions_.emplace(wanted, Printed{function.name, function.result_type, definition});
  text_ += definition;
}

Signature File::add(const ir::Module& module, const ir::Assumptions& assumptions, const std::string& name) {
  Unit unit(*this, module, assumptions);
  unit.functions[0].name = name;
  for (ir::BufferId id = 0; id < module.buffers.size(); ++id) {
    if (unit.layout.buffers[id].is_used && !unit.layout.buffers[id].home) add_array(unit, id);
  }
  for (const ir::FunctionId id : unit.layout.recursive) {
    give_names(unit, id);
    print_result_type(unit, unit.functions[id]);
    FunctionPrinter(unit, id).print_prototype();
    text_ += unit.writer.take();
  }
  for (const ir::FunctionId id : unit.layout.order) {
    if (id != 0) add_function(unit, id);
  }
  FunctionPrinter kernel(unit, 0);
  kernel.print_definition();
  if (reader == Reader::Person) unit.writer.blank();
  text_ += unit.writer.take();
  return kernel.launch_signature();
}

}  // namespace lanewise::c
