// The parts of the extension module, in the order in which they are added.
#pragma once

#include <nanobind/nanobind.h>

namespace lanewise::bindings {

void bind_errors(nanobind::module_& module);
void bind_host(nanobind::module_& module);
void bind_devices(nanobind::module_& module);
void bind_queues(nanobind::module_& module);
void bind_arrays(nanobind::module_& module);
void bind_host_arrays(nanobind::module_& module);
void bind_launcher(nanobind::module_& module);
void bind_dispatcher(nanobind::module_& module);
void bind_saved_kernels(nanobind::module_& module);
void bind_images(nanobind::module_& module);
void bind_bridge(nanobind::module_& module);
void bind_sycl(nanobind::module_& module);
void bind_trace(nanobind::module_& module);
void bind_checker(nanobind::module_& module);

}  // namespace lanewise::bindings
