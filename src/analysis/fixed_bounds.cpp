#include "analysis/fixed_bounds.h"

#include "analysis/array_arguments.h"

namespace lanewise::analysis {

using namespace ir;

namespace {

/// For the array whose address is the input `word`.
std::optional<Interval> bytes_of(const ArrayType& array, const Assumptions& assumptions, size_t word) {
  Interval bytes = {0, array.element.size() - 1};
  for (int axis = 0; axis < array.ndim; ++axis) {
    if (assumptions.inputs.empty()) return std::nullopt;
    const Interval extent = assumptions.inputs[word + 1 + axis];
    const Interval stride = assumptions.inputs[word + 1 + array.ndim + axis];
    if (!extent.single() || !stride.single() || extent.low == 0) return std::nullopt;
    (stride.low < 0 ? bytes.low : bytes.high) += (extent.low - 1) * stride.low * array.unit;
  }
  return bytes;
}

}  // namespace

FixedBounds::FixedBounds(const Module& module, const Assumptions& assumptions) : bytes_(module.buffers.size()) {
  for (BufferId id = 0; id < module.buffers.size(); ++id) {
    const Buffer& buffer = module.buffers[id];
    const auto size = buffer.space == Space::Constant ? static_cast<int64_t>(buffer.contents.size()) : buffer.bytes;
    if (buffer.space != Space::Global && !buffer.is_dynamic) bytes_[id] = {0, size - 1};
  }
  for_each_array_argument(module.argument_types, [&](const ArrayType& array, size_t word) {
    bytes_[module.inputs[word].id] = bytes_of(array, assumptions, word);
    are_all_fixed_ &= bytes_[module.inputs[word].id].has_value();
  });
}

bool FixedBounds::contain(const Access& access) const {
  const std::optional<Interval>& bytes = bytes_[access.buffer_id()];
  return bytes && access.bytes().within(*bytes);
}

}  // namespace lanewise::analysis
