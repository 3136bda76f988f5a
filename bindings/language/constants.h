// Between Python's plain constants and the front end's.
#pragma once

#include <optional>

#include "bindings/language/python.h"
#include "frontend/python/host.h"

namespace lanewise::bindings {

/// None, `...`, a string, or a number of Python's or NumPy's. Absent for anything else. Throws `Error` for an integer
/// beyond 64 bits.
std::optional<frontend::Value> constant_of(nb::handle object);

/// The reverse, also for tuples. All parts of `value` are constants. Throws `Error` for other kinds of value.
nb::object to_python(const frontend::Value& value);

}  // namespace lanewise::bindings
