// Calls from the compiler into code that users may have written.
#pragma once

#include "bindings/errors.h"
#include "bindings/language/python.h"
#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::bindings {

/// Runs such code, a property for example, and makes its exception an error in the kernel.
auto guarded(const auto& action) {
  try {
    return action();
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    if (error.matches(base_error())) throw Error(text_of(error.value()));
    throw Error(cat("reading this raised ", class_name(error.value()), ": ", text_of(error.value())));
  }
}

}  // namespace lanewise::bindings
