#include "codegen/c/unit.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "ir/access.h"
#include "ir/walk.h"
#include "support/text.h"

namespace lanewise::c {
namespace {

constexpr size_t kRowWidth = 112;

Symbol symbol_for(const ir::Variable& variable) { return {"", variable.type, stored_as(part_of(variable.pointee))}; }

/// Makes `symbol` fit to hold `value`, if that is a pointer.
void admit(Symbol& symbol, ir::FunctionId function, const ir::Expr& value, const Unit& unit) {
  for (const ir::BufferId id : unit.layout.points_to.of(function, value)) {
    symbol.is_const |= unit.layout.buffers[id].is_const;
    symbol.space = unit.module.buffers[id].space;
  }
}

/// Whether some bytes may be accessed as two types that C takes to be unrelated.
bool has_punning(const Unit& unit) {
  std::map<ir::BufferId, Scalar> seen;
  bool found = false;
  const auto note = [&](ir::FunctionId function, const ir::Expr& pointer, Scalar type) {
    const Scalar kind = is_integer(type) || type == Scalar::Float16 ? unsigned_like(type) : type;
    for (const ir::BufferId id : unit.layout.points_to.of(function, pointer)) {
      const bool may_overlap = unit.module.buffers[id].space == Space::Global && !unit.assumptions.disjoint;
      found |= size_of(type) > 1 && seen.try_emplace(may_overlap ? UINT32_MAX : id, kind).first->second != kind;
    }
  };
  for (const ir::FunctionId function : unit.layout.order) {
    for_each_access(unit.module.functions[function].body,
                    [&](const ir::Access& access) { note(function, access.buffer, access.type); });
  }
  return found;
}

Interface interface_of(ir::FunctionId id, Unit& unit) {
  const ir::Function& function = unit.module.functions[id];
  Interface interface = {"", {}, {}, "void"};
  for (ir::VariableId variable = 0; variable < function.variables.size(); ++variable) {
    admit(interface.variables.emplace_back(symbol_for(function.variables[variable])), id, function.read(variable),
          unit);
  }
  for (const ir::Variable& result : function.results) interface.results.push_back(symbol_for(result));
  ir::for_each_statement(function.body, [&](const ir::Statement& statement) {
    const auto* exit = statement.as<ir::Return>();
    for (size_t k = 0; exit != nullptr && k < exit->values.size(); ++k) {
      admit(interface.results[k], id, exit->values[k], unit);
    }
  });
  if (interface.results.size() == 1) interface.result_type = type_of(interface.results[0], unit.library);
  if (interface.results.size() > 1) {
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

Unit::Unit(File& into, const ir::Module& prepared, const ir::Assumptions& assumed)
    : file(into),
      module(prepared),
      assumptions(assumed),
      layout(prepared, into.library.dialect()),
      library(into.library),
      names(into.names),
      writer(
          prepared.options.debuggable || prepared.options.lineinfo ? prepared.sources : std::span<const ir::Source>(),
          into.reader == Reader::Person),
      functions(prepared.functions.size()) {
  names.reserve_functions(module);
  if (library.dialect().has_address_spaces()) library.set_caution({layout.usage.fence, has_punning(*this)});
  for (const ir::FunctionId id : layout.order) functions[id] = interface_of(id, *this);
  for (ir::BufferId id = 0; id < module.buffers.size(); ++id) {
    const BufferLayout& placed = layout.buffers[id];
    buffers.push_back({"", Scalar::Buffer, placed.element, placed.is_const, module.buffers[id].space});
  }
}

void Unit::declare_array(ir::BufferId id, const std::string& name) {
  const ir::Buffer& buffer = module.buffers[id];
  const Dialect& dialect = library.dialect();
  const Scalar element = buffers[id].pointee;
  const int size = size_of(element);
  const int64_t length = std::max<int64_t>((buffer.bytes + size - 1) / size, 1);
  const std::string array =
      cat(buffer.alignment > size ? cat(dialect.align[0], buffer.alignment, dialect.align[1], ' ') : "",
          library.element_name(element, buffer.space, buffers[id].is_const), ' ', name, '[',
          buffer.is_dynamic ? "" : cat(length), ']');
  const std::string unused = layout.usage.buffers[id].read || buffer.is_dynamic ? "" : cat(dialect.unused, ' ');
  if (buffer.space == Space::Local) return writer.line(cat(unused, array, ';'));
  if (buffer.space == Space::Shared) {
    return writer.line(cat(unused, buffer.is_dynamic ? dialect.dynamic_shared : dialect.shared, array, ';'));
  }

  const int64_t padded = length * size + buffer.alignment;
  const bool fits = file.constant_bytes + padded <= dialect.constant_bytes;
  if (fits) file.constant_bytes += padded;
  writer.open(cat(fits ? dialect.constant : dialect.read_only, array, " ="));
  const Arithmetic arithmetic(library, false);
  std::string row;
  for (size_t at = 0; at + size <= buffer.contents.size(); at += size) {
    const std::string item = literal_at(&buffer.contents[at], element, arithmetic).text + ',';
    if (row.size() + item.size() > kRowWidth) writer.line(std::exchange(row, ""));
    row += row.empty() ? item : ' ' + item;
  }
  writer.line(row.empty() ? "0" : row);
  writer.close(";");
}

}  // namespace lanewise::c
