#include "inspector/kernel_facts.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "ir/access.h"
#include "ir/addresses.h"
#include "ir/excerpt.h"
#include "ir/instructions.h"
#include "ir/spelling.h"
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

/// In CUDA C++, only the subscripts of an array tell its axes.
std::optional<ArrayShape> subscripted_shape(const ir::Module& module, ir::BufferId buffer) {
  std::optional<ArrayShape> found;
  for (const ir::Function& function : module.functions) {
    ir::for_each_access(function.body, [&](const ir::Access& access) {
      if (access.buffer->op != ir::Op::Buffer || access.buffer_id() != buffer || access.offset->op != ir::Op::Element)
        return;
      ArrayShape shape{{}, {}, access.unit};
      for (size_t k = 1; k < access.offset->operands.size(); k += 3) {
        shape.extents.push_back(static_cast<int64_t>(access.offset->operands[k + 1]->range.low));
        shape.steps.push_back(static_cast<int64_t>(access.offset->operands[k + 2]->range.low) * access.unit);
      }
      if (shape.extents[0] * shape.steps[0] == module.buffers[buffer].bytes) found = std::move(shape);
    });
  }
  return found;
}

}  // namespace

ArrayShape shape_of(const instrument::Launch& launch, ir::BufferId buffer) {
  const instrument::Memory& memory = launch.buffers[buffer];
  const ir::Module& module = *launch.original;
  if (memory.space == Space::Global && !module.options.is_cpp)
    return {memory.extents, memory.steps, memory.element_bytes};
  const ir::Buffer& declared = module.buffers[buffer];
  if (std::optional<ArrayShape> shape =
          ir::is_cpp_at(module, declared.span) ? subscripted_shape(module, buffer) : std::nullopt)
    return std::move(*shape);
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

int vector_width(const instrument::Instrumented& kernel, const instrument::Probe& access, ir::BufferId buffer) {
  constexpr int kWidest = 16;
  const ir::Buffer& array = kernel.module.buffers[buffer];
  int bytes = 0;
  bool is_tested = false;
  for (const instrument::Probe& other : kernel.probes) {
    if (other.span != access.span || other.callers != access.callers) continue;
    bytes += other.kind == access.kind ? size_of(other.type) : 0;
    is_tested |= other.error_code == static_cast<uint32_t>(ir::DeviceFault::MisalignedAddress);
  }
  const bool is_aligned = is_tested || array.space == Space::Shared || array.alignment >= bytes;
  return is_aligned && bytes <= kWidest && std::has_single_bit(static_cast<unsigned>(bytes)) ? bytes
                                                                                             : size_of(access.type);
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

ir::Span span_in_file(const ir::Module& module, const Place& place) {
  const auto found = std::ranges::find(module.sources, place.file, &ir::Source::path);
  return {found != module.sources.end() ? static_cast<uint32_t>(found - module.sources.begin()) : 0};
}

}  // namespace lanewise::inspector
