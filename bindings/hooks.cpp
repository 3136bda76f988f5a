#include "bindings/hooks.h"

#include "lanewise/error.h"

namespace lanewise::bindings {
namespace {

nanobind::handle hooks_module;

}  // namespace

nanobind::object hook(const char* name) {
  if (!hooks_module) throw Error("the package lanewise has not finished loading");
  return hooks_module.attr(name);
}

void bind_hooks(nanobind::module_& module) {
  module.def("set_hooks", [](nanobind::handle hooks) { hooks_module = hooks.inc_ref(); }, nanobind::arg("hooks"));
}

}  // namespace lanewise::bindings
