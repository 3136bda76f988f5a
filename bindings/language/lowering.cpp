#include "bindings/language/lowering.h"

#include "bindings/arrays/dtypes.h"
#include "bindings/errors.h"
#include "bindings/hooks.h"
#include "bindings/language/python_host.h"
#include "bindings/language/type_objects.h"
#include "bindings/launch/call.h"
#include "bindings/launch/signatures.h"
#include "bindings/objects.h"
#include "frontend/python/lower.h"
#include "lanewise/error.h"
#include "runtime/tool.h"
#include "support/large_stack.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

frontend::Object function_of(PythonHost& host, nb::handle kernel) {
  const frontend::Value function = host.value_of(kernel);
  const auto* object = function.type.as<frontend::Object>();
  if (!object || object->role != frontend::Object::Role::Function) {
    throw Error(
        cat("a kernel must be made from a Python function, not from ", text_of(nb::repr(kernel.attr("py_func")))));
  }
  return *object;
}

/// Python adds the place and its line.
void warn_about(const ir::Diagnostic& warning, std::span<const ir::Source> sources) {
  const ir::Source& source = sources[warning.span.source];
  imported("warnings", "warn_explicit")(decode(cat(warning.message, "\nhelp: ", warning.help)), kernel_warning(),
                                        decode_path(source.path), warning.span.line, decode(source.module));
}

nb::object result_dtype(nb::handle function, nb::handle signature) {
  const auto result = on_large_stack([&] {
    PythonHost host;
    return frontend::result_type(host, function_of(host, function), signature_of(signature).parameters);
  });
  const std::optional<DType> element = result ? frontend::dtype_holding(frontend::value_type(*result)) : std::nullopt;
  return element ? to_numpy(*element) : nb::none();
}

nb::object choose_loop(nb::handle declared, nb::handle inputs) {
  std::vector<std::vector<DType>> loops;
  for (const nb::handle dtypes : declared) {
    std::vector<DType>& loop = loops.emplace_back();
    for (const nb::handle dtype : dtypes) loop.push_back(dtype_of(dtype));
  }
  std::vector<UfuncInput> given;
  for (const nb::handle input : inputs) given.push_back({dtype_of(input[0]), nb::cast<bool>(input[1])});
  const std::optional<size_t> best = best_loop(loops, given);
  return best ? nb::object(nb::int_(*best)) : nb::none();
}

void check_number(nb::handle number, nb::handle dtype) {
  Call call(nullptr);
  call.add(number.ptr());
  const std::vector<Scalar> wanted(call.codes().size(), dtype_of(dtype).scalar());
  if (const auto misfit = call.convert_numbers(wanted)) throw LaunchError(misfit->reason);
}

}  // namespace

Lowered lower_kernel(nb::handle kernel, std::span<const Type> arguments, bool for_debugger,
                     const std::optional<frontend::SyclLaunch>& sycl, std::span<PyObject* const> enumerations) {
  const bool debug = static_cast<bool>(nb::bool_(kernel.attr("options").attr("get")("debug")));
  const ir::Options options = {.debug = debug, .debuggable = debug || for_debugger};
  if (may_be_in_notebook()) hook("remember_for_notebook")(kernel);
  if (runtime::active_tool()) hook("remember_for_checker")(kernel);
  return on_large_stack([&] {
    PythonHost host;
    host.linked_sources = kernel.attr("options").attr("get")("link");
    std::vector<std::optional<frontend::Object>> classes;
    for (PyObject* type : enumerations)
      classes.push_back(type != nullptr ? std::optional(host.class_of(type)) : std::nullopt);
    frontend::LoweredKernel lowered =
        frontend::lower(host, function_of(host, kernel), arguments, options, sycl, classes);
    for (const ir::Diagnostic& warning : lowered.warnings) warn_about(warning, host.sources());
    Lowered result{std::move(lowered.module), {}, host.exceptions(), sycl, lowered.sycl_use, host.functions()};
    for (const frontend::Object& array : lowered.captured_arrays)
      result.captured_arrays.push_back(host.python_object(array));
    return result;
  });
}

nb::list outlines_of(std::span<const Type> types) {
  nb::list outlines;
  for (const Type& type : types) {
    frontend::Value unknown{frontend::value_type(type)};
    for (const frontend::Part& part : frontend::layout(unknown.type))
      unknown.parts.push_back(ir::read(0, part.variable.type));
    outlines.append(PythonHost().outline_of(unknown));
  }
  return outlines;
}

void give_sources_files(ir::Module& module, const char* suffix) {
  for (ir::Source& source : module.sources) {
    const nb::str text = decode(std::string(source.first_line - 1, '\n') + join(source.lines, "\n"));
    source.path = encode_path(hook("file_for_generated")(decode_path(source.path), text, suffix));
  }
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
  module.def("result_dtype", result_dtype, nb::arg("function"), nb::arg("signature"),
             "The type of the number that a device function returns for the signature's parameters, else None.");
  module.def(
      "dtype_of_type",
      [](nb::handle type) {
        const std::optional<DType> element = element_type_of(type);
        return to_numpy(element ? *element : dtype_of(type));
      },
      nb::arg("type"), "NumPy's dtype for one of our type objects, or numba's.");
  module.def("choose_loop", choose_loop, nb::arg("declared"), nb::arg("inputs"),
             "Which list of dtypes a ufunc takes for `(dtype, is_array)` of each input, or None.");
  module.def("check_number", check_number, nb::arg("number"), nb::arg("dtype"),
             "Raise `LaunchError` if a parameter of that type would refuse the number.");
}

}  // namespace lanewise::bindings
