// What the inspector and the copy map read from a kernel's IR.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "instrument/listener.h"

namespace lanewise::inspector {

/// A buffer as the user sees it.
struct ArrayShape {
  std::vector<int64_t> extents;
  std::vector<int64_t> steps;  ///< In bytes.
  int64_t element_bytes;
  bool operator==(const ArrayShape&) const = default;
};

/// A shared or local array that its name does not hold for good counts as having one axis.
ArrayShape shape_of(const instrument::Launch& launch, ir::BufferId buffer);

/// For each probe, the instruction whose emulation it is in: the bytes of its accesses, 0 if it has none. Else -1.
std::vector<int> instruction_widths(const instrument::Instrumented& kernel);

/// The bytes that a GPU would move at once for a load or store in CUDA C++, which may be one part of a `float4`.
int vector_width(const instrument::Instrumented& kernel, const instrument::Probe& access, ir::BufferId buffer);

/// Throws `DeviceError` if the probe is of a fault that hardware raises, which no run may pass over.
void fail_on_fault(const ir::Module& module, const instrument::Probe& probe);

/// The text of `span`, up to the end of its first line.
std::string text_at(const ir::Module& module, const ir::Span& span);

struct Place {
  std::string file;
  uint32_t line, column;
  std::string text;
  auto operator<=>(const Place&) const = default;
};

Place place_of(const ir::Module& module, const ir::Span& span);
/// The start of a source of `module` in that file, which tells its language.
ir::Span span_in_file(const ir::Module& module, const Place& place);

}  // namespace lanewise::inspector
