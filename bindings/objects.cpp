#include "bindings/objects.h"
#include "bindings/hooks.h"

namespace lanewise::bindings {

namespace nb = nanobind;

nb::str decode(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

std::string encode_path(nb::handle path) {
  PyObject* encoded = PyUnicode_EncodeFSDefault(path.ptr());
  if (encoded == nullptr) {  // No file has this name, but a notebook's cell may.
    PyErr_Clear();
    encoded = PyUnicode_AsEncodedString(path.ptr(), "utf-8", "backslashreplace");
  }
  if (encoded == nullptr) throw nb::python_error();
  const auto bytes = nb::steal<nb::bytes>(encoded);
  return {bytes.c_str(), bytes.size()};
}

nb::str decode_path(std::string_view path) {
  PyObject* decoded = PyUnicode_DecodeFSDefaultAndSize(path.data(), static_cast<Py_ssize_t>(path.size()));
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

bool may_be_in_notebook() { return PyDict_GetItemString(PyImport_GetModuleDict(), "IPython") != nullptr; }

std::string file_of(nb::handle code) {
  const nb::object file = code.attr("co_filename");
  if (!may_be_in_notebook()) return encode_path(file);
  return encode_path(hook("notebook_name")(file));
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
