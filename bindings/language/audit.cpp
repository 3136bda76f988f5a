// A hook written in Python would be called for every audit event, and so slow down each `id()` and `open()`.
#include "bindings/language/audit.h"

#include <cstring>

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;

struct CompileListeners {
  PyInterpreterState* interpreter;
  PyObject *on_compile, *on_exec;
};

int hear_audit_event(const char* event, PyObject* arguments, void* payload) {
  const auto& listeners = *static_cast<const CompileListeners*>(payload);
  PyObject* listener = std::strcmp(event, "compile") == 0 ? listeners.on_compile
                       : std::strcmp(event, "exec") == 0  ? listeners.on_exec
                                                          : nullptr;
  if (listener == nullptr || !nb::is_alive() || PyInterpreterState_Get() != listeners.interpreter) return 0;
  if (nb::steal(PyObject_CallObject(listener, arguments)).is_valid()) return 0;
  // The program's own `compile` must not fail because its text could not be kept.
  if (PyErr_ExceptionMatches(PyExc_Exception) == 0) return -1;
  PyErr_Clear();
  return 0;
}

}  // namespace

void bind_audit(nb::module_& module) {
  module.def("watch_compiler", [](nb::handle on_compile, nb::handle on_exec) {
    // Python cannot remove a hook, so it and its listeners last.
    auto* listeners =
        new CompileListeners{PyInterpreterState_Get(), on_compile.inc_ref().ptr(), on_exec.inc_ref().ptr()};
    if (PySys_AddAuditHook(hear_audit_event, listeners) != 0) throw nb::python_error();
  });
}

}  // namespace lanewise::bindings
