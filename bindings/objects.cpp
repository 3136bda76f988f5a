#include "objects.h"

namespace lanewise::bindings {

namespace nb = nanobind;

nb::str decode(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

std::string type_name_of(nb::handle value) { return nb::str(value.type().attr("__name__")).c_str(); }

std::string brief_repr(nb::handle value) {
  return nb::str(nb::module_::import_("reprlib").attr("repr")(value)).c_str();
}

bool is_instance(nb::handle value, const char* module, const char* name) {
  const nb::handle loaded = PyDict_GetItemString(PyImport_GetModuleDict(), module);
  return loaded.is_valid() && nb::isinstance(value, loaded.attr(name));
}

}  // namespace lanewise::bindings
