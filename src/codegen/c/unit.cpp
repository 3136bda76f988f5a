#include "codegen/c/unit.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "ir/walk.h"
#include "support/text.h"

namespace lanewise::c {
namespace {

constexpr size_t kLineWidth = 112;

Symbol symbol_for(const ir::Variable& variable) { return {"", variable.type, stored_as(part_of(variable.pointee))}; }

Interface interface_of(ir::FunctionId id, Unit& unit) {
  const ir::Function& function = unit.module.functions[id];
  Interface interface = {unit.names.declare(function.name), {}, {}, "void"};
  for (ir::VariableId variable = 0; variable < function.variables.size(); ++variable) {
    Symbol& symbol = interface.variables.emplace_back(symbol_for(function.variables[variable]));
    symbol.is_const = symbol.type == Scalar::Buffer && unit.layout.is_const(id, function.read(variable));
  }
  for (const ir::Variable& result : function.results) interface.results.push_back(symbol_for(result));
  ir::for_each_statement(function.body, [&](const ir::Statement& statement) {
    const auto* exit = statement.as<ir::Return>();
    for (size_t k = 0; exit != nullptr && k < exit->values.size(); ++k) {
      if (exit->values[k]->type == Scalar::Buffer)
        interface.results[k].is_const |= unit.layout.is_const(id, exit->values[k]);
    }
  });
  if (interface.results.size() == 1) interface.result_type = type_of(interface.results[0], unit.library);
  if (interface.results.size() > 1) {
    interface.result_type = unit.names.declare(interface.name + "_result");
    for (size_t k = 0; k < interface.results.size(); ++k) interface.results[k].name = cat("item", k);
  }
  return interface;
}

template <class Number>
Number read_as(const char* bytes, size_t size = sizeof(Number)) {
  Number value = 0;
  std::memcpy(&value, bytes, size);
  return value;
}

Code literal_at(const char* bytes, Scalar type, const Arithmetic& arithmetic) {
  if (type == Scalar::Float32) return real_literal(read_as<float>(bytes), type);
  if (type == Scalar::Float64) return real_literal(read_as<double>(bytes), type);
  return arithmetic.integer(ir::constant(type, read_as<uint64_t>(bytes, size_of(type)))->range.low, type);
}

}  // namespace

Unit::Unit(const ir::Module& prepared, const ir::Assumptions& assumed, const Dialect& dialect)
    : module(prepared),
      assumptions(assumed),
      layout(prepared),
      library(dialect),
      names(prepared, library),
      writer(prepared.options.debuggable || prepared.options.lineinfo ? prepared.sources
                                                                      : std::span<const ir::Source>()),
      functions(prepared.functions.size()) {
  // The kernel has the first choice of a name.
  for (auto id = layout.order.rbegin(); id != layout.order.rend(); ++id) functions[*id] = interface_of(*id, *this);
  for (ir::BufferId id = 0; id < module.buffers.size(); ++id) {
    const BufferLayout& placed = layout.buffers[id];
    const bool at_file_scope = placed.is_used && !placed.home;
    buffers.push_back(
        {at_file_scope ? names.declare(module.buffers[id].name) : "", Scalar::Buffer, placed.element, placed.is_const});
  }
}

void Unit::declare_array(ir::BufferId id, const std::string& name) {
  const ir::Buffer& buffer = module.buffers[id];
  const Dialect& dialect = library.dialect();
  const Scalar element = buffers[id].pointee;
  const int size = size_of(element);
  const int64_t length = std::max<int64_t>((buffer.bytes + size - 1) / size, 1);
  const std::string array = cat(buffer.alignment > size ? cat(dialect.align, '(', buffer.alignment, ") ") : "",
                                library.type_name(element), ' ', name, '[', buffer.is_dynamic ? "" : cat(length), ']');
  if (buffer.space == Space::Local) return writer.line(array + ';');
  if (buffer.space == Space::Shared) {
    return writer.line(cat(buffer.is_dynamic ? dialect.dynamic_shared : dialect.shared, ' ', array, ';'));
  }

  const int64_t padded = length * size + buffer.alignment;
  const bool fits = constant_bytes + padded <= dialect.constant_bytes;
  if (fits) constant_bytes += padded;
  writer.open(cat(fits ? dialect.constant : dialect.read_only, " const ", array, " ="));
  const Arithmetic arithmetic(library, false);
  std::string row;
  for (size_t at = 0; at + size <= buffer.contents.size(); at += size) {
    const std::string item = literal_at(&buffer.contents[at], element, arithmetic).text + ',';
    if (row.size() + item.size() > kLineWidth) writer.line(std::exchange(row, ""));
    row += row.empty() ? item : ' ' + item;
  }
  writer.line(row.empty() ? "0" : row);
  writer.close(";");
}

}  // namespace lanewise::c
