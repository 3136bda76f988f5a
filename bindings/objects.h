// Small questions about any Python object.
#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>

namespace lanewise::bindings {

/// Text that may hold bytes which are not UTF-8, as file names do.
nanobind::str decode(std::string_view text);
/// Between a file's name in Python and its bytes, which need not be UTF-8.
std::string encode_path(nanobind::handle path);
nanobind::str decode_path(std::string_view path);
/// The file of a code object, or for a notebook's cell the name that the notebook shows.
std::string file_of(nanobind::handle code);
/// Whether IPython is loaded, so that code may be from a cell.
bool may_be_in_notebook();
/// The name of `value`'s class.
std::string type_name_of(nanobind::handle value);
/// `repr(value)`, cut short.
std::string brief_repr(nanobind::handle value);
/// Whether `value` is of the class `name` in `module`, which is not imported for this.
bool is_instance(nanobind::handle value, const char* module, const char* name);

}  // namespace lanewise::bindings
