#include <nanobind/stl/string_view.h>

#include "bindings/arrays/numpy.h"
#include "bindings/arrays/twin.h"
#include "bindings/bindings.h"
#include "bindings/hooks.h"
#include "bindings/language/audit.h"
#include "bindings/language/lowering.h"
#include "bindings/tools/emit.h"
#include "bindings/tools/solvers.h"
#include "bindings/tools/tiles.h"
#include "lanewise/device.h"

NB_MODULE(_core, module) {
  using namespace lanewise::bindings;
  // Kernels and arrays in module globals commonly outlive the extension's own teardown.
  nanobind::set_leak_warnings(false);
  module.attr("__version__") = lanewise::version();
  import_numpy();
  bind_hooks(module);
  bind_errors(module);
  bind_host(module);
  bind_devices(module);
  bind_queues(module);
  bind_arrays(module);
  bind_host_arrays(module);
  bind_twin(module);
  bind_launcher(module);
  bind_dispatcher(module);
  bind_saved_kernels(module);
  bind_images(module);
  bind_bridge(module);
  bind_sycl(module);
  bind_emit(module);
  bind_language(module);
  bind_audit(module);
  bind_layouts(module);
  bind_trace(module);
  bind_checker(module);
  bind_inspector(module);
  bind_solvers(module);
}
