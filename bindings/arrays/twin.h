// Memory of the CPU device that other libraries compute on in place: the stand-ins for CuPy and PyTorch, and whatever
// passes a `__cuda_array_interface__` around.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <optional>
#include <vector>

#include "bindings/arrays/interop.h"

namespace lanewise::bindings {

/// Whether the CPU's arrays may offer the CUDA array interface. With a GPU present, a real library might read it.
bool twin_passes_for_cuda();

/// From now on `find_twin_array` knows the addresses of this array's memory, if that is the CPU device's.
void publish_address(const Array& array);
/// The view at `data`, if it lies within published memory.
std::optional<Array> find_twin_array(void* data, const Geometry& geometry, bool writable);

Device twin_device();
/// The published, mapped or managed memory of the CPU device that holds this byte, or null.
std::shared_ptr<runtime::Memory> twin_memory_holding(const std::byte* data);
/// All that is published.
std::vector<std::shared_ptr<runtime::Memory>> all_twin_memory();

/// Absent unless `value` is a device array of a stand-in.
std::optional<Imported> import_stand_in(nanobind::handle value);

void bind_twin(nanobind::module_& module);

}  // namespace lanewise::bindings
