// Small conveniences over nanobind, for reading Python objects.
#pragma once

#include <nanobind/nanobind.h>

#include <string>

namespace lanewise::bindings {

namespace nb = nanobind;

/// `str(object)` in UTF-8. What has no such encoding, like a stray byte of a file name, is escaped.
inline std::string text_of(nb::handle object) {
  const auto bytes = nb::borrow<nb::bytes>(nb::str(object).attr("encode")("utf-8", "backslashreplace"));
  return {bytes.c_str(), bytes.size()};
}

inline std::string class_name(nb::handle object) { return text_of(object.type().attr("__name__")); }

inline size_t length(nb::handle sequence) { return nb::len(sequence); }

inline nb::object imported(const char* module, const char* name) { return nb::module_::import_(module).attr(name); }

/// Not valid if there is no such attribute.
inline nb::object attribute_if_any(nb::handle object, const char* name) {
  return nb::getattr(object, name, nb::handle());
}

}  // namespace lanewise::bindings
