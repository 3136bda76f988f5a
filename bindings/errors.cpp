#include "bindings/errors.h"

#include <exception>
#include <new>
#include <stdexcept>
#include <unordered_map>

#include "bindings/bindings.h"
#include "bindings/host.h"
#include "bindings/objects.h"
#include "lanewise/kernel.h"
#include "layout/layout.h"
#include "runtime/errors.h"
#include "support/text.h"
#include "support/utf8.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;

struct Classes {
  nb::handle error, compile_error, launch_error, device_error, layout_error, stray_access_warning, kernel_warning;
  nb::handle driver_error, limit_error, missing_device_error;
} classes;

struct Raised {
  std::weak_ptr<const ir::Module> module;
  std::vector<nb::object> exceptions;
};

auto& kernel_exceptions() {
  static auto& table = *new std::unordered_map<const ir::Module*, Raised>;
  return table;
}

nb::handle add_class(nb::module_& module, const char* name, const char* doc, nb::handle bases) {
  PyObject* type = PyErr_NewExceptionWithDoc(cat("lanewise.", name).c_str(), doc, bases.ptr(), nullptr);
  if (type == nullptr) throw nb::python_error();
  module.attr(name) = nb::handle(type);
  return type;
}

void set_error(nb::handle type, const char* message) {
  PyErr_SetObject(type.ptr(), decode(printable_lines(message)).ptr());
}

void set_error(const CompileError& error) {
  const nb::object instance = classes.compile_error(decode(error.what()));
  instance.attr("file") = decode_path(error.file());
  instance.attr("line") = error.line();
  PyErr_SetObject(classes.compile_error.ptr(), instance.ptr());
}

void set_error(const KernelError& error) {
  const auto found = kernel_exceptions().find(&error.module());
  if (found == kernel_exceptions().end() || found->second.module.expired() ||
      error.exception() >= found->second.exceptions.size()) {
    return set_error(classes.device_error, error.what());
  }
  const nb::object written = found->second.exceptions[error.exception()];
  const nb::object type = written[0];
  const auto given = nb::cast<nb::tuple>(written[1]);

  // The report, which quotes the message, takes the message's place. A class that wants other arguments gets a note.
  nb::list reported;
  reported.append(decode(error.what()));
  for (size_t i = given.size() > 0 && nb::isinstance<nb::str>(given[0]) ? 1 : 0; i < given.size(); ++i) {
    reported.append(given[i]);
  }
  nb::object instance;
  try {
    instance = type(*reported);
  } catch (const nb::python_error&) {
    instance = type(*given);
    instance.attr("add_note")(reported[0]);
  }
  PyErr_SetObject(type.ptr(), instance.ptr());
}

/// A function that throws the exception being handled, so that nanobind's translators get to see it.
nb::handle rethrower;

}  // namespace

void register_exceptions(const std::shared_ptr<const ir::Module>& module, std::vector<nb::object> exceptions) {
  // Releasing a class may run Python code, so that waits until the table is whole again.
  std::vector<Raised> released;
  auto& table = kernel_exceptions();
  for (auto entry = table.begin(); entry != table.end();) {
    const bool is_gone = entry->second.module.expired();
    if (is_gone) released.push_back(std::move(entry->second));
    entry = is_gone ? table.erase(entry) : std::next(entry);
  }
  if (!exceptions.empty()) table.try_emplace(module.get(), Raised{module, std::move(exceptions)});
}

void translate_error(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const CompileError& error) {
    set_error(error);
  } catch (const runtime::LimitError& error) {
    set_error(classes.limit_error, error.what());
  } catch (const runtime::MissingDeviceError& error) {
    set_error(classes.missing_device_error, error.what());
  } catch (const LaunchError& error) {
    set_error(classes.launch_error, error.what());
  } catch (const KernelError& error) {
    set_error(error);
  } catch (const DeviceError& error) {
    set_error(classes.device_error, error.what());
  } catch (const layout::LayoutError& error) {
    set_error(classes.layout_error, error.what());
  } catch (const Error& error) {
    set_error(classes.error, error.what());
  } catch (const std::bad_alloc&) {
    PyErr_SetString(classes.device_error.ptr(),
                    "out of host memory\nhelp: delete arrays that are no longer needed, or work on the data in pieces");
  }
}

void set_python_error() noexcept {
  if (!std::current_exception()) sleep_until_exit();
  PyObject_CallNoArgs(rethrower.ptr());
}

nb::handle base_error() { return classes.error; }

nb::handle device_error() { return classes.device_error; }

nb::handle layout_error() { return classes.layout_error; }

nb::handle stray_access_warning() { return classes.stray_access_warning; }

nb::handle kernel_warning() { return classes.kernel_warning; }

void bind_errors(nb::module_& module) {
  classes.error = add_class(module, "Error", "The base of lanewise's errors.", PyExc_Exception);
  classes.compile_error =
      add_class(module, "CompileError", "A kernel is not valid in the language. See `file` and `line`.", classes.error);
  classes.compile_error.attr("file") = "";
  classes.compile_error.attr("line") = 0;
  // numba raises one of these two for a bad launch, and programs written for it catch them.
  classes.launch_error =
      add_class(module, "LaunchError", "A launch was refused before it changed any data.",
                nb::make_tuple(classes.error, nb::handle(PyExc_TypeError), nb::handle(PyExc_ValueError)));
  classes.driver_error =
      add_class(module, "DriverError", "What CUDA's driver would report. numba calls it CudaAPIError.", classes.error);
  classes.limit_error = add_class(module, "LimitError", "A launch asks for more than the device allows.",
                                  nb::make_tuple(classes.launch_error, classes.driver_error));
  classes.device_error =
      add_class(module, "DeviceError", "A device is missing, or failed while it worked.", classes.driver_error);
  classes.missing_device_error =
      add_class(module, "MissingDeviceError", "No device is the one that was asked for.", classes.device_error);
  // The numbers are CUDA_ERROR_UNKNOWN, CUDA_ERROR_INVALID_VALUE and CUDA_ERROR_NO_DEVICE.
  classes.driver_error.attr("code") = 999;
  classes.limit_error.attr("code") = 1;
  classes.missing_device_error.attr("code") = 100;
  const nb::module_ builtins = nb::module_::import_("builtins");
  classes.driver_error.attr("msg") = builtins.attr("property")(builtins.attr("str"));
  classes.layout_error =
      add_class(module, "LayoutError", "A layout is not valid, or no layout is the answer.",
                nb::make_tuple(classes.error, nb::handle(PyExc_TypeError), nb::handle(PyExc_ValueError)));
  classes.layout_error.attr("__module__") = "lanewise.layout";
  classes.stray_access_warning = add_class(
      module, "StrayAccessWarning", "Under LANEWISE_STRAY=warn, a kernel went outside an array.", PyExc_RuntimeWarning);
  classes.kernel_warning =
      add_class(module, "KernelWarning", "Code is valid, but unlikely to do what was meant.", PyExc_UserWarning);
  module.def(
      "printable", [](const nb::str& text) { return decode(printable(encode_path(text))); }, nb::arg("text"),
      "One line that a terminal shows as it is: controls and stray bytes become the replacement character.");
  nb::register_exception_translator(translate_error);
  rethrower = nb::cpp_function([] { throw; }).release();
}

}  // namespace lanewise::bindings
