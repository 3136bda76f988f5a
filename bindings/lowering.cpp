#include "lowering.h"

#include "frontend/intrinsics/table.h"
#include "frontend/lower.h"
#include "lanewise/error.h"
#include "language/python_host.h"
#include "support/text.h"

namespace lanewise::bindings {

Lowered lower_kernel(nb::handle kernel, std::span<const Type> arguments) {
  PythonHost host;
  const frontend::Value function = host.value_of(kernel);
  const auto* object = function.type.as<frontend::Object>();
  if (!object || object->role != frontend::Object::Role::Function) {
    throw Error(
        cat("a kernel must be made from a Python function, not from ", text_of(nb::repr(kernel.attr("py_func")))));
  }
  const bool debug = static_cast<bool>(nb::bool_(kernel.attr("options").attr("get")("debug")));
  frontend::LoweredKernel lowered = frontend::lower(host, *object, arguments, debug);
  Lowered result{std::move(lowered.module), {}, host.exceptions()};
  for (const frontend::Object& array : lowered.captured_arrays)
    result.captured_arrays.push_back(host.python_object(array));
  return result;
}

void bind_language(nb::module_& module) {
  module.def(
      "intrinsic_names",
      [](const char* prefix) {
        nb::list names;
        for (const std::string& name : frontend::intrinsic_names(prefix)) names.append(name.c_str());
        return names;
      },
      nb::arg("prefix"), "What follows `prefix` in the names of the language's built-in functions and values.");
}

}  // namespace lanewise::bindings
