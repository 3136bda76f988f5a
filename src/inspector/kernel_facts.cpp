#include "inspector/kernel_facts.h"

#include <optional>

#include "ir/excerpt.h"
#include "ir/instructions.h"
#include "ir/walk.h"
#include "lanewise/error.h"

namespace lanewise::inspector {
namespace {

std::optional<ArrayShape> declared_shape(const ir::Local& local, ir::BufferId buffer) {
  const auto* array = std::get_if<ArrayType>(&local.type);
  if (!array || local.parts[0]->op != ir::Op::Buffer || local.parts[0]->id != buffer) return std::nullopt;
  if (!ir::is_constant(local.parts[1], 0)) return std::nullopt;
  ArrayShape shape{{}, {}, array->element.size()};
  for (int axis = 0; axis < array->ndim; ++axis) {
    const auto extent = ir::integer_value(local.parts[2 + axis]);
    const auto stride = ir::integer_value(local.parts[2 + array->ndim + axis]);
    if (!extent || !stride) return std::nullopt;
    shape.extents.push_back(static_cast<int64_t>(*extent));
    shape.steps.push_back(static_cast<int64_t>(*stride) * array->unit);
  }
  return shape;
}

}  // namespace

ArrayShape shape_of(const instrument::Launch& launch, ir::BufferId buffer) {
  const instrument::Memory& memory = launch.buffers[buffer];
  if (memory.space == Space::Global) return {memory.extents, memory.steps, memory.element_bytes};
  const ir::Module& module = launch.kernel->module;
  const ir::Buffer& declared = module.buffers[buffer];
  for (const ir::Local& local : module.functions[declared.owner].locals) {
    if (local.name != declared.name) continue;
    if (std::optional<ArrayShape> shape = declared_shape(local, buffer)) return std::move(*shape);
  }
  const int64_t size = size_of(declared.element);
  return {{memory.bounds.end / size}, {size}, size};
}

std::vector<int> instruction_widths(const instrument::Instrumented& kernel) {
  std::vector<int> widths(kernel.probes.size(), -1);
  for (const ir::Function& function : kernel.module.functions) {
    const ir::Instruction* instruction = function.instruction;
    if (instruction == nullptr) continue;
    ir::for_each_statement(function.body, [&](const ir::Statement& statement) {
      const auto* hook = statement.as<ir::Perform>();
      if (hook && hook->op == ir::Op::Hook) widths[hook->site] = instruction->bytes;
    });
  }
  return widths;
}

void fail_on_fault(const ir::Module& module, const instrument::Probe& probe) {
  if (probe.kind != instrument::ProbeKind::Raise) return;
  for (const ir::Site& site : module.sites) {
    if (site.exception == ir::kDeviceFault && site.span == probe.span)
      throw DeviceError(
          ir::render({.message = probe.message, .span = probe.span, .callers = probe.callers}, module.sources));
  }
}

std::string text_at(const ir::Module& module, const ir::Span& span) {
  if (span.line == 0) return {};
  const std::string_view line = ir::line_of(module.sources[span.source], span.line);
  if (span.column > line.size()) return {};
  return std::string(line.substr(span.column, span.end_line == span.line ? span.end_column - span.column : SIZE_MAX));
}

Place place_of(const ir::Module& module, const ir::Span& span) {
  const ir::Source& source = module.sources[span.source];
  return {source.path, span.line, static_cast<uint32_t>(ir::column_of(source, span.line, span.column)),
          text_at(module, span)};
}

}  // namespace lanewise::inspector
